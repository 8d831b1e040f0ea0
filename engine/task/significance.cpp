#include "engine/task/significance.h"

#include "engine/task/resampler.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headscope {
namespace {

using Pairs = std::vector<OutcomePair>;
using SideOf = const Outcome* OutcomePair::*;

constexpr double normal975 = 1.959963984540054;
constexpr int resamples = 1000;
/// With fewer changed examples than this, resampling cannot see the spread.
constexpr int fewestChanges = 5;

template <typename Value>
Value sum(const Pairs& pairs, SideOf side, Value Outcome::*field) {
    Value total{};
    for (const auto& pair : pairs)
        total += pair.*side->*field;
    return total;
}

double score(Metric metric, const Pairs& pairs, SideOf side) {
    switch (metric) {
    case Metric::Bleu: return bleuScore(sum(pairs, side, &Outcome::bleu));
    case Metric::Chrf: return chrfScore(sum(pairs, side, &Outcome::chrf));
    case Metric::Loss: return sum(pairs, side, &Outcome::loss) / sum(pairs, side, &Outcome::predictions);
    default: break;
    }
    const auto correct = std::ranges::count_if(pairs, [side](const auto& pair) { return (pair.*side)->isCorrect; });
    return 100.0 * static_cast<double>(correct) / static_cast<double>(pairs.size());
}

/// McNemar's exact test: the chance of so uneven a split of fair coin flips.
double mcNemar(int gained, int lost) {
    const int flips = gained + lost;
    double logChance = -flips * std::log(2.0);
    double tail = 0;
    for (int heads = 0; heads <= std::min(gained, lost); ++heads) {
        tail += std::exp(logChance);
        logChance += std::log(static_cast<double>(flips - heads) / (heads + 1));
    }
    return std::min(1.0, 2 * tail);
}

void testAccuracy(Estimate& estimate, const Pairs& pairs) {
    int gained = 0;
    int lost = 0;
    for (const auto& [baseline, masked] : pairs) {
        gained += masked->isCorrect && !baseline->isCorrect ? 1 : 0;
        lost += baseline->isCorrect && !masked->isCorrect ? 1 : 0;
    }
    // Bonett and Price's interval adds one flip each way, so it keeps a width when nothing has flipped.
    const double size = static_cast<double>(pairs.size()) + 2;
    const double centre = (gained - lost) / size;
    const double margin = normal975 * std::sqrt(((gained + lost + 2) / size - centre * centre) / size);
    estimate.interval = {100 * std::max(-1.0, centre - margin), 100 * std::min(1.0, centre + margin)};
    estimate.pValue = mcNemar(gained, lost);
}

/// A paired z-test. Examples are the independent units, though a translator's loss is a mean over tokens.
void testLoss(Estimate& estimate, const Pairs& pairs) {
    double squares = 0;
    for (const auto& [baseline, masked] : pairs)
        squares += std::pow(masked->loss - baseline->loss - estimate.change() * masked->predictions, 2);
    const auto size = static_cast<double>(pairs.size());
    const double error =
        std::sqrt(squares * size / (size - 1)) / sum(pairs, &OutcomePair::masked, &Outcome::predictions);
    estimate.interval = {estimate.change() - normal975 * error, estimate.change() + normal975 * error};
    estimate.pValue = error > 0 ? std::erfc(std::abs(estimate.change()) / error / std::sqrt(2.0)) : 0;
}

/// sacreBLEU's paired bootstrap for the p-value, and percentiles of the same resamples for the interval.
template <typename Count>
void testByBootstrap(Estimate& estimate, const Pairs& pairs, Count Outcome::*field, double (*scoreOf)(const Count&)) {
    std::vector<std::pair<Count, Count>> counts;
    counts.reserve(pairs.size());
    for (const auto& [baseline, masked] : pairs)
        counts.emplace_back(baseline->*field, masked->*field);
    Resampler resampler;
    std::vector<double> changes(resamples);
    double meanMagnitude = 0;
    for (double& change : changes) {
        Count baseline, masked;
        for (std::size_t draw = 0; draw < counts.size(); ++draw) {
            const auto& drawn = counts[resampler.indexBelow(counts.size())];
            baseline += drawn.first;
            masked += drawn.second;
        }
        change = scoreOf(masked) - scoreOf(baseline);
        meanMagnitude += std::abs(change) / resamples;
    }
    const auto extreme = std::ranges::count_if(
        changes, [&](double change) { return std::abs(change) - meanMagnitude > std::abs(estimate.change()); });
    estimate.pValue = static_cast<double>(extreme + 1) / (resamples + 1);

    std::ranges::sort(changes);
    Interval interval{changes[resamples / 40], changes[resamples - resamples / 40 - 1]};
    if (std::ranges::count_if(counts, [](const auto& pair) { return pair.first != pair.second; }) < fewestChanges) {
        // The rule of three: 3 in n examples could change unseen, each by about an average example's score.
        const double margin = 3 * std::max(estimate.baseline, 1.0) / static_cast<double>(counts.size());
        interval = {std::min(interval.low, estimate.change() - margin),
                    std::max(interval.high, estimate.change() + margin)};
    }
    estimate.interval = interval;
}

} // namespace

Estimate measure(Metric metric, const Pairs& pairs) {
    return {metric, score(metric, pairs, &OutcomePair::masked), score(metric, pairs, &OutcomePair::baseline)};
}

Estimate compare(Metric metric, const Pairs& pairs) {
    auto estimate = measure(metric, pairs);
    if (pairs.size() < fewestExamplesForInterval)
        return estimate;
    switch (metric) {
    case Metric::Accuracy: testAccuracy(estimate, pairs); break;
    case Metric::Loss: testLoss(estimate, pairs); break;
    case Metric::Bleu: testByBootstrap(estimate, pairs, &Outcome::bleu, bleuScore); break;
    case Metric::Chrf: testByBootstrap(estimate, pairs, &Outcome::chrf, chrfScore); break;
    default: break;
    }
    // sacreBLEU's strict comparison would call identical outputs significant.
    if (estimate.change() == 0)
        estimate.pValue = 1;
    return estimate;
}

} // namespace headscope
