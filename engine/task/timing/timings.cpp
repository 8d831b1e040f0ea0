#include "engine/task/timing/timings.h"

#include <algorithm>

namespace headscope {
namespace {

Timing summaryOf(std::vector<double> values) {
    std::ranges::sort(values);
    return {(values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2, values.front(), values.back()};
}

} // namespace

void PairedTimings::summariseInto(Speed& speed) const {
    speed.pruned = summaryOf(pruned);
    speed.original = summaryOf(original);
    // Neighbouring runs share the machine's load, so their ratios vary less than the times do.
    std::vector<double> ratios(pruned.size());
    std::ranges::transform(original, pruned, ratios.begin(), std::divides());
    speed.speedUp = summaryOf(std::move(ratios)).median;
}

} // namespace headscope
