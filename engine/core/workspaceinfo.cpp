#include "engine/core/workspaceinfo.h"

#include "engine/core/speed.h"
#include "engine/core/tasks/entities.h"

#include <algorithm>

namespace headscope {

std::vector<Metric> WorkspaceInfo::usualMetrics() const {
    if (hasContrasts() && !task->hasChoices)
        return {Metric::LogitDifference, Metric::Accuracy};
    auto metrics = hasAnswers || task->predictsOwnText() ? task->usualMetrics : task->denseMetrics;
    // Parts of speech are no entities.
    if (std::ranges::none_of(labels, marksEntity))
        std::erase(metrics, Metric::EntityF1);
    return metrics;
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
    metrics.insert(task->classifies ? metrics.begin() + 1 : metrics.end(), task->otherMetrics.begin(),
                   task->otherMetrics.end());
    metrics.insert(metrics.end(), task->denseMetrics.begin(), task->denseMetrics.end());
    return metrics;
}

Metric WorkspaceInfo::metricLike(Metric wanted) const {
    const auto metrics = availableMetrics();
    return std::ranges::count(metrics, wanted) > 0 ? wanted : metrics.front();
}

int typicalLength(const WorkspaceInfo& info) {
    if (info.examples.empty())
        return SpeedRequest().length;
    std::int64_t tokens = 0;
    for (const auto& example : info.examples)
        tokens += example.tokens;
    return std::max(1, static_cast<int>(tokens / std::ssize(info.examples)));
}

} // namespace headscope
