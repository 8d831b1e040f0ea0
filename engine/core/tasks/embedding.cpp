#include "engine/core/tasks/task.h"

namespace headscope {

Task embedding() {
    static const TaskKind kind{.name = "embedding",
                               .modelName = "an embedder",
                               .autoClass = "AutoModel",
                               .classEndings = {"Model", "FEATURE_EXTRACTION"},
                               .embeds = true,
                               .takesPairs = true,
                               .textColumns = classification()->textColumns,
                               .answerColumns = regression()->answerColumns,
                               .usualMetrics = {Metric::Spearman, Metric::Pearson},
                               .denseMetrics = {Metric::Cosine}};
    return &kind;
}

Task rankingByCosine() {
    static const auto kind = [] {
        auto own = *embedding();
        own.name = ranking()->name;
        own.ranks = true;
        own.usualMetrics = ranking()->usualMetrics;
        own.otherMetrics = embedding()->usualMetrics;
        return own;
    }();
    return &kind;
}

} // namespace headscope
