#include "engine/task/metrics/valuemetrics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headscope {
namespace {

using Values = std::vector<double>;

constexpr std::size_t rankedPassages = 10;

template <typename Value>
std::vector<std::size_t> descendingOrder(const std::vector<Value>& values) {
    std::vector<std::size_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&values](std::size_t index) { return values[index]; });
    return order;
}

/// For each key, the sum of the weights of the larger keys, and half of those of its equals.
Values sumsAbove(const Values& keys, const Values& weights) {
    const auto order = descendingOrder(keys);
    Values sums(keys.size());
    double above = 0;
    for (std::size_t first = 0, end = 0; first < order.size(); first = end) {
        double tied = 0;
        for (; end < order.size() && keys[order[end]] == keys[order[first]]; ++end)
            tied += weights[order[end]];
        for (auto place = first; place < end; ++place)
            sums[order[place]] = above + tied / 2;
        above += tied;
    }
    return sums;
}

/// Returns the standard deviation.
double standardise(Values& values) {
    const auto size = static_cast<double>(values.size());
    const double mean = std::reduce(values.begin(), values.end()) / size;
    double variance = 0;
    for (double& value : values) {
        value -= mean;
        variance += value * value / size;
    }
    for (double& value : values)
        value /= std::sqrt(variance);
    return std::sqrt(variance);
}

bool isConstant(const Values& values) {
    return std::ranges::adjacent_find(values, std::not_equal_to()) == values.end();
}

} // namespace

ValueCorrelation correlate(Metric metric, const std::vector<const Outcome*>& outcomes) {
    std::array<Values, 2> raw;
    for (const auto* outcome : outcomes) {
        raw[0].insert(raw[0].end(), outcome->values.begin(), outcome->values.end());
        raw[1].insert(raw[1].end(), outcome->trueValues.begin(), outcome->trueValues.end());
    }
    ValueCorrelation result{0, Values(outcomes.size())};
    if (isConstant(raw[0]) || isConstant(raw[1]))
        return result;
    const auto count = raw[0].size();
    const bool isOfRanks = metric == Metric::Spearman;
    auto scores = raw;
    std::array<double, 2> deviations{};
    for (const std::size_t side : {0, 1}) {
        if (isOfRanks)
            scores[side] = sumsAbove(raw[side], Values(count, -1));
        deviations[side] = standardise(scores[side]);
    }
    const auto& [x, y] = scores;
    result.value = std::inner_product(x.begin(), x.end(), y.begin(), 0.0) / static_cast<double>(count);

    Values slopes(count);
    for (std::size_t index = 0; index < count; ++index)
        slopes[index] = x[index] * y[index] - result.value * (x[index] * x[index] + y[index] * y[index]) / 2;
    // A value's weight also raises the rank of every larger one.
    for (std::size_t side = 0; isOfRanks && side < 2; ++side) {
        Values byRank(count);
        for (std::size_t index = 0; index < count; ++index)
            byRank[index] = (scores[1 - side][index] - result.value * scores[side][index]) / deviations[side];
        std::ranges::transform(slopes, sumsAbove(raw[side], byRank), slopes.begin(), std::plus());
    }
    auto slope = slopes.begin();
    for (std::size_t index = 0; index < outcomes.size(); ++index)
        for (std::size_t value = 0; value < outcomes[index]->values.size(); ++value)
            result.influences[index] += *slope++ * static_cast<double>(outcomes.size()) / static_cast<double>(count);
    return result;
}

double ndcgAtTen(const Outcome& outcome) {
    const auto gainOf = [&gains = outcome.trueValues](const std::vector<float>& values) {
        const auto order = descendingOrder(values);
        double total = 0;
        for (std::size_t first = 0, end = 0; first < std::min(rankedPassages, order.size()); first = end) {
            double gain = 0, discount = 0;
            for (; end < order.size() && values[order[end]] == values[order[first]]; ++end) {
                gain += gains[order[end]];
                discount += end < rankedPassages ? 1 / std::log2(end + 2) : 0;
            }
            total += gain * discount / static_cast<double>(end - first);
        }
        return total;
    };
    const double best = gainOf(outcome.trueValues);
    return best > 0 ? gainOf(outcome.values) / best : 0;
}

double reciprocalRankAtTen(const Outcome& outcome) {
    float best = -INFINITY;
    for (std::size_t index = 0; index < outcome.values.size(); ++index)
        if (outcome.trueValues[index] > 0)
            best = std::max(best, outcome.values[index]);
    // Files list the relevant passages first, so a tie must not favour them.
    std::size_t rank = 1;
    for (std::size_t index = 0; index < outcome.values.size(); ++index)
        rank += outcome.trueValues[index] <= 0 && outcome.values[index] >= best ? 1 : 0;
    return rank <= rankedPassages && best > -INFINITY ? 1 / static_cast<double>(rank) : 0;
}

} // namespace headscope
