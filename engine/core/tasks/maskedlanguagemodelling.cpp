#include "engine/core/tasks/task.h"

namespace headscope {

Task maskedLanguageModelling() {
    static const TaskKind kind{.name = "masked language modelling",
                               .modelName = "a masked language model",
                               .autoClass = "AutoModelForMaskedLM",
                               .classEndings = {"ForMaskedLM", "ForPreTraining"},
                               .fillsMasks = true,
                               .textColumns = classification()->textColumns,
                               .usualMetrics = {Metric::Accuracy, Metric::Perplexity, Metric::Loss}};
    return &kind;
}

} // namespace headscope
