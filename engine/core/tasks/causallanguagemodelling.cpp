#include "engine/core/tasks/task.h"

namespace headscope {

Task causalLanguageModelling() {
    static const TaskKind kind{.name = "causal language modelling",
                               .modelName = "a causal language model",
                               .autoClass = "AutoModelForCausalLM",
                               .classEndings = {"ForCausalLM", "LMHeadModel", "CAUSAL_LM"},
                               .predictsNextToken = true,
                               .outputTitle = "Likeliest next tokens",
                               .textColumns = classification()->textColumns,
                               .usualMetrics = {Metric::Perplexity, Metric::Loss}};
    return &kind;
}

} // namespace headscope
