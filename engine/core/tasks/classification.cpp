#include "engine/core/tasks/task.h"

namespace headscope {

Task classification() {
    static const TaskKind kind{.name = "classification",
                               .modelName = "a classifier",
                               .autoClass = "AutoModelForSequenceClassification",
                               .classEndings = {"ForSequenceClassification", "SEQ_CLS"},
                               .classifies = true,
                               .hasLabels = true,
                               .takesPairs = true,
                               .textColumns = {"sentence", "text", "review", "tweet", "input", "content", "inputtext",
                                               "texts", "sentences", "reviewtext", "commenttext", "comment",
                                               "utterance", "message", "document", "article"},
                               .answerColumns = {"goldlabel", "label", "labels", "class", "category", "sentiment",
                                                 "isduplicate", "quality", "target", "intent", "polarity"},
                               .usualMetrics = {Metric::Accuracy, Metric::Loss},
                               .otherMetrics = {Metric::MacroF1, Metric::Mcc}};
    return &kind;
}

} // namespace headscope
