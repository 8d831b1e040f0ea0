#include "engine/core/workspaceinfo.h"

namespace headscope {

std::vector<Metric> WorkspaceInfo::usualMetrics() const {
    if (hasContrasts())
        return {Metric::LogitDifference, Metric::Accuracy};
    return metricsOf(task, hasAnswers);
}

std::vector<Metric> WorkspaceInfo::metricsAlongWith(Metric chosen) const {
    std::vector metrics{chosen};
    for (const auto metric : usualMetrics()) {
        const bool needsAnotherPass = metric == Metric::Kl || (metric == Metric::Loss && task == Task::Translation);
        if (metric != chosen && !needsAnotherPass)
            metrics.push_back(metric);
    }
    return metrics;
}

std::vector<Metric> WorkspaceInfo::availableMetrics() const {
    auto metrics = usualMetrics();
    if (!hasAnswers)
        return metrics;
    if (task == Task::Classification)
        metrics.insert(metrics.begin() + 1, {Metric::MacroF1, Metric::Mcc});
    metrics.insert(metrics.end(), {Metric::Agreement, Metric::Kl});
    return metrics;
}

} // namespace headscope
