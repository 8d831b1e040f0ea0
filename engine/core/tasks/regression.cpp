#include "engine/core/tasks/task.h"

namespace headscope {

Task regression() {
    static const TaskKind kind{.name = "regression",
                               .modelName = "a reranker or regression model",
                               .autoClass = "AutoModelForSequenceClassification",
                               .classEndings = classification()->classEndings,
                               .scores = true,
                               .takesPairs = true,
                               .textColumns = classification()->textColumns,
                               .answerColumns = {"score", "similarityscore", "relatednessscore", "similarity",
                                                 "relevance", "goldlabel", "label", "labels", "rating", "target"},
                               .usualMetrics = {Metric::Pearson, Metric::Spearman},
                               .denseMetrics = {Metric::Shift}};
    return &kind;
}

Task ranking() {
    static const auto kind = [] {
        auto own = *regression();
        own.name = "ranking";
        own.ranks = true;
        own.usualMetrics = {Metric::Ndcg, Metric::Mrr};
        own.otherMetrics = regression()->usualMetrics;
        return own;
    }();
    return &kind;
}

} // namespace headscope
