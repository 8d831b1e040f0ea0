#include "engine/core/workspaceinfo.h"

#include <algorithm>

namespace headscope {

std::vector<Metric> WorkspaceInfo::usualMetrics() const {
    if (hasContrasts())
        return {Metric::LogitDifference, Metric::Accuracy};
    return hasAnswers || task->predictsOwnText() ? task->usualMetrics : std::vector{Metric::Agreement, Metric::Kl};
}

std::vector<Metric> WorkspaceInfo::metricsAlongWith(Metric chosen) const {
    std::vector metrics{chosen};
    for (const auto metric : usualMetrics()) {
        const bool needsAnotherPass = metric == Metric::Kl || (metric == Metric::Loss && task->decodes);
        if (metric != chosen && !needsAnotherPass)
            metrics.push_back(metric);
    }
    return metrics;
}

std::vector<Metric> WorkspaceInfo::availableMetrics() const {
    auto metrics = usualMetrics();
    if (!hasAnswers)
        return metrics;
    metrics.insert(metrics.begin() + 1, task->otherMetrics.begin(), task->otherMetrics.end());
    metrics.insert(metrics.end(), {Metric::Agreement, Metric::Kl});
    return metrics;
}

Metric WorkspaceInfo::metricLike(Metric wanted) const {
    const auto metrics = availableMetrics();
    return std::ranges::count(metrics, wanted) > 0 ? wanted : metrics.front();
}

} // namespace headscope
