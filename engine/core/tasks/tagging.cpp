#include "engine/core/tasks/task.h"

namespace headscope {

Task tagging() {
    static const TaskKind kind{.name = "token classification",
                               .modelName = "a tagger",
                               .autoClass = "AutoModelForTokenClassification",
                               .classEndings = {"ForTokenClassification", "TOKEN_CLS"},
                               .tags = true,
                               .textColumns = classification()->textColumns,
                               .usualMetrics = {Metric::EntityF1, Metric::Accuracy, Metric::Loss}};
    return &kind;
}

} // namespace headscope
