#include "engine/core/headline.h"

#include "engine/core/errors.h"

#include <iomanip>

namespace headscope {

std::string_view verdictName(Verdict verdict) {
    constexpr std::array<std::string_view, 3> names{"met", "missed", "unproven"};
    return names.at(static_cast<std::size_t>(verdict));
}

std::string spellFigure(double value, Metric metric) {
    return concat(std::fixed, std::setprecision(metricDecimals(metric)), value);
}

std::string spellFromTo(const Estimate& estimate, int examples, std::string_view file, bool areHeldOut) {
    return concat(metricTitle(estimate.metric), " on ", examples, areHeldOut ? " held-out" : "", " examples of ", file,
                  " goes from ", spellFigure(estimate.baseline, estimate.metric), " to ",
                  spellFigure(estimate.value, estimate.metric));
}

std::string spellChange(const Estimate& estimate) {
    const auto withSign = [&estimate](double value) {
        return (value < 0 ? "" : "+") + spellFigure(value + 0.0, estimate.metric);
    };
    const auto& interval = estimate.interval;
    return concat('(', withSign(estimate.change()),
                  interval ? concat("; 95%: ", withSign(interval->low), " to ", withSign(interval->high)) : "", ')');
}

} // namespace headscope
