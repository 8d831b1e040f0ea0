#include "app/gui/state/calibration.h"

#include "engine/study/maskuse.h"

namespace headscope {

std::vector<PruningData> pruningChoicesOf(const Study& study) {
    const auto &first = study.sets.front(), &second = study.sets.back();
    const int examples = study.pruningData ? study.pruningData->examples : 0;
    const PruningData split{first, nullptr, examples};
    if (second == first || overlapOfSets(study, second).shared == std::ssize(infoOf(second).examples))
        return {split};
    return {{second, first, examples}, {first, second, examples}, split};
}

Metric pruningMetricOf(const Study& study) {
    return infoOf(study.pruningData->reported()).metricLike(study.metric);
}

PruningPlan pruningPlanOf(const Study& study) {
    const auto& data = *study.pruningData;
    return {data.calibration,
            {.calibrationExamples = data.examples,
             .metrics = infoOf(data.reported()).metricsAlongWith(pruningMetricOf(study)),
             .decoding = study.decoding,
             .evaluation = data.evaluation}};
}

} // namespace headscope
