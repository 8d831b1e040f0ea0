#include "engine/core/tasks/task.h"

namespace headscope {

Task translation() {
    static const TaskKind kind{
        .name = "translation",
        .modelName = "a translator",
        .autoClass = "AutoModelForSeq2SeqLM",
        // BART's generator is its embedding, so even its bare model generates.
        .classEndings = {"ForConditionalGeneration", "MTModel", "T5WithLMHeadModel", "BartModel", "SEQ_2_SEQ_LM"},
        .decodes = true,
        .hasReferences = true,
        .textColumns = {"source", "src", "sourcetext", "sourcesentence", "text", "sentence", "input", "inputtext",
                        "inputs", "article", "document", "dialogue"},
        .answerColumns = {"target", "targets", "targettext", "targetsentence", "reference", "references", "tgt", "ref",
                          "refs", "translation", "output", "summary", "highlights"},
        .usualMetrics = {Metric::Bleu, Metric::Chrf, Metric::Loss}};
    return &kind;
}

} // namespace headscope
