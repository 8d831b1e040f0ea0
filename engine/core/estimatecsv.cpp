#include "engine/core/estimatecsv.h"

namespace headscope {

CsvRow withEstimateColumns(CsvRow row) {
    row.insert(row.end(), {"metric", "value", "baseline", "delta", "interval_low", "interval_high", "p_value"});
    return row;
}

CsvRow withEstimate(CsvRow row, const Estimate& estimate, bool isFinal) {
    const auto& interval = estimate.interval;
    row.insert(row.end(), {metricName(estimate.metric), estimate.value, estimate.baseline, estimate.change(),
                           interval ? interval->low : CsvCell(), interval ? interval->high : CsvCell(),
                           isFinal ? estimate.pValue : std::nullopt});
    return row;
}

} // namespace headscope
