#include "engine/probe/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headscope {
namespace {

using Values = std::vector<double>;

constexpr std::size_t fewestPoints = 3;

/// With mean 0 and variance 1; empty if all are equal.
Values standardised(Values values) {
    if (values.empty() || std::ranges::min(values) == std::ranges::max(values))
        return {};
    const auto count = static_cast<double>(values.size());
    const double mean = std::reduce(values.begin(), values.end()) / count;
    for (double& value : values)
        value -= mean;
    const double deviation = std::sqrt(std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / count);
    for (double& value : values)
        value /= deviation;
    return values;
}

std::optional<double> pearson(const Values& rawX, const Values& rawY) {
    const auto x = standardised(rawX);
    const auto y = standardised(rawY);
    if (x.size() < fewestPoints || y.empty())
        return std::nullopt;
    return std::clamp(std::inner_product(x.begin(), x.end(), y.begin(), 0.0) / static_cast<double>(x.size()), -1.0,
                      1.0);
}

Values ranksOf(Values values) {
    auto sorted = values;
    std::ranges::sort(sorted);
    for (double& value : values) {
        const auto ties = std::ranges::equal_range(sorted, value);
        value = static_cast<double>(ties.begin() - sorted.begin()) + static_cast<double>(ties.size()) / 2;
    }
    return values;
}

std::map<LayerId, HeadScores> byLayer(const HeadScores& scores) {
    std::map<LayerId, HeadScores> layers;
    for (const auto& [head, value] : scores.values())
        layers[head.layer].set(head, value);
    return layers;
}

} // namespace

Correlation correlate(const HeadScores& x, const HeadScores& y) {
    Values first, second;
    for (const auto& [head, value] : x.values()) {
        if (const auto other = y.at(head)) {
            first.push_back(value);
            second.push_back(*other);
        }
    }
    return {pearson(first, second), pearson(ranksOf(first), ranksOf(second)), static_cast<int>(first.size())};
}

Correlation correlateWithinLayers(const HeadScores& x, const HeadScores& y) {
    Correlation sum{0.0, 0.0};
    int layers = 0;
    for (const auto& [layer, scores] : byLayer(x)) {
        if (const auto own = correlate(scores, y); own.pearson && own.spearman) {
            sum = {*sum.pearson + *own.pearson, *sum.spearman + *own.spearman, sum.heads + own.heads};
            ++layers;
        }
    }
    return layers == 0 ? Correlation() : Correlation{*sum.pearson / layers, *sum.spearman / layers, sum.heads};
}

HeadScores standardisedPerLayer(const HeadScores& scores) {
    HeadScores result;
    for (const auto& [layer, own] : byLayer(scores)) {
        Values values;
        for (const auto& [head, value] : own.values())
            values.push_back(value);
        auto entry = own.values().begin();
        for (const double value : standardised(values))
            result.set(entry++->first, value);
    }
    return result;
}

HeadScores benjaminiHochberg(const HeadScores& pValues, int tests) {
    std::vector<std::pair<HeadId, double>> sorted(pValues.values().begin(), pValues.values().end());
    std::ranges::sort(sorted, {}, &std::pair<HeadId, double>::second);
    const auto count = static_cast<int>(sorted.size());
    HeadScores adjusted;
    double lowest = 1;
    for (int rank = count; rank > 0; --rank) {
        const auto [head, pValue] = sorted[rank - 1];
        lowest = std::min(lowest, pValue * (static_cast<double>(std::max(tests, count)) / rank));
        adjusted.set(head, lowest);
    }
    return adjusted;
}

} // namespace headscope
