#include "engine/task/significance.h"

#include "engine/task/metrics/valuemetrics.h"
#include "engine/task/metrictotal.h"
#include "engine/task/resampler.h"

#include <algorithm>
#include <boost/math/distributions/students_t.hpp>
#include <cmath>

namespace headscope {
namespace {

/// A wrecked model's figures are not finite, which is no reason to throw.
using PassNaN = boost::math::policies::policy<boost::math::policies::domain_error<boost::math::policies::ignore_error>>;

using Pairs = std::vector<OutcomePair>;
using SideOf = const Outcome* OutcomePair::*;

constexpr double normal975 = 1.959963984540054;
constexpr int resamples = 1000;
/// With fewer changed examples than this, resampling cannot see the spread.
constexpr int fewestChanges = 5;

template <typename Total, typename Value>
Total sum(const Pairs& pairs, SideOf side, Value Outcome::*field) {
    Total total{};
    for (const auto& pair : pairs)
        total += pair.*side->*field;
    return total;
}

double score(Metric metric, const Pairs& pairs, SideOf side) {
    MetricTotal total(metric);
    for (const auto& pair : pairs)
        total += *(pair.*side);
    return total.score();
}

/// The rule of three: with few changes seen, 3 in `units` could change unseen, each by `unitScore`.
void widenForUnseenChanges(Estimate& estimate, double units, double unitScore) {
    const double margin = 3 * unitScore / units;
    estimate.interval = {std::min(estimate.interval->low, estimate.change() - margin),
                         std::max(estimate.interval->high, estimate.change() + margin)};
}

/// A few examples often carry most of a change, and a sample without them looks surer than it is. So the share still
/// `unseen` may hold one more example like the most influential so far.
void widenForTheRest(Estimate& estimate, double largestInfluence, double unseen) {
    estimate.interval->low -= largestInfluence * unseen;
    estimate.interval->high += largestInfluence * unseen;
}

/// For one prediction an example.
void testFlips(Estimate& estimate, const Pairs& pairs) {
    int gained = 0;
    int lost = 0;
    for (const auto& [baseline, masked] : pairs) {
        const double change = shareOf(estimate.metric, *masked).value - shareOf(estimate.metric, *baseline).value;
        gained += change > 0 ? 1 : 0;
        lost += change < 0 ? 1 : 0;
    }
    // Bonett and Price's interval adds one flip each way, so it keeps a width when nothing has flipped.
    const double size = static_cast<double>(pairs.size()) + 2;
    const double centre = (gained - lost) / size;
    const double margin = normal975 * std::sqrt(((gained + lost + 2) / size - centre * centre) / size);
    estimate.interval = {100 * std::max(-1.0, centre - margin), 100 * std::min(1.0, centre + margin)};
    estimate.pValue = mcNemar(gained, lost);
}

/// A paired t-test of each example's change and weight. Examples are the independent units, not their tokens.
/// `unitScore` is what one prediction can change, if it changes in steps.
void testChanges(Estimate& estimate, const std::vector<MetricShare>& changes, double unseen, double unitScore = 0) {
    double weights = 0;
    double squares = 0;
    double largest = 0;
    int changed = 0;
    for (const auto [change, weight] : changes) {
        const double residual = change - estimate.change() * weight;
        weights += weight;
        squares += residual * residual;
        largest = std::max(largest, std::abs(residual));
        changed += change != 0 ? 1 : 0;
    }
    const auto size = static_cast<double>(changes.size());
    const double error = std::sqrt(squares * size / (size - 1)) / weights;
    const boost::math::students_t_distribution<double, PassNaN> student(size - 1);
    const double margin = quantile(student, 0.975) * error;
    estimate.interval = {estimate.change() - margin, estimate.change() + margin};
    estimate.pValue = error > 0 ? 2 * cdf(student, -std::abs(estimate.change() / error)) : 0;
    if (unitScore > 0 && changed < fewestChanges)
        widenForUnseenChanges(estimate, weights, unitScore);
    widenForTheRest(estimate, largest / weights, unseen);
}

void testMean(Estimate& estimate, const Pairs& pairs, double unseen, double unitScore = 0) {
    std::vector<MetricShare> changes;
    changes.reserve(pairs.size());
    for (const auto& [baseline, masked] : pairs)
        changes.emplace_back(shareOf(estimate.metric, *masked)).value -= shareOf(estimate.metric, *baseline).value;
    testChanges(estimate, changes, unseen, unitScore);
}

void testCorrelation(Estimate& estimate, const Pairs& pairs, double unseen) {
    std::vector<MetricShare> changes;
    changes.reserve(pairs.size());
    for (const double part : partsOfChange(estimate.metric, pairs))
        changes.push_back({part});
    testChanges(estimate, changes, unseen);
}

void testPerplexity(Estimate& estimate, const Pairs& pairs, std::size_t total) {
    const auto loss = compare(Metric::Loss, pairs, total);
    estimate.interval = {estimate.baseline * std::expm1(loss.interval->low),
                         estimate.baseline * std::expm1(loss.interval->high)};
    estimate.pValue = loss.pValue;
}

/// Most of a divergence lies in the few predictions that tip over, by a nat or more each. By the rule of three, a
/// sample may lack three such examples.
void testDivergence(Estimate& estimate, const Pairs& pairs, double unseen) {
    testMean(estimate, pairs, unseen);
    const auto predictions = sum<double>(pairs, &OutcomePair::masked, &Outcome::predictions);
    const auto allowance = [&](SideOf side) {
        double largest = 1;
        for (const auto& pair : pairs)
            largest = std::max(largest, (pair.*side)->divergence);
        return 3 * largest / predictions * unseen;
    };
    estimate.interval->high += allowance(&OutcomePair::masked);
    if (estimate.baseline > 0)
        estimate.interval->low -= allowance(&OutcomePair::baseline);
    estimate.interval->low = std::max(estimate.interval->low, 0 - estimate.baseline);
}

/// The most that counting one example twice moves the change.
template <typename Total, typename Count>
double largestInfluence(const Pairs& pairs, Count Outcome::*field, double (*scoreOf)(const Total&)) {
    const auto baseline = sum<Total>(pairs, &OutcomePair::baseline, field);
    const auto masked = sum<Total>(pairs, &OutcomePair::masked, field);
    const double change = scoreOf(masked) - scoreOf(baseline);
    const auto scoreWith = [&](Total total, const Outcome* outcome) {
        total += outcome->*field;
        return scoreOf(total);
    };
    double largest = 0;
    for (const auto& pair : pairs)
        largest =
            std::max(largest, std::abs(scoreWith(masked, pair.masked) - scoreWith(baseline, pair.baseline) - change));
    return largest;
}

/// sacreBLEU's paired bootstrap for the p-value, and percentiles of the same resamples for the interval.
/// `unitScore` is about what one example can change, times their number.
template <typename Total, typename Count>
void testByBootstrap(Estimate& estimate, const Pairs& pairs, double unseen, Count Outcome::*field,
                     double (*scoreOf)(const Total&), double unitScore) {
    std::vector<std::pair<Count, Count>> counts;
    counts.reserve(pairs.size());
    for (const auto& [baseline, masked] : pairs)
        counts.emplace_back(baseline->*field, masked->*field);
    Resampler resampler;
    std::vector<double> changes(resamples);
    double meanMagnitude = 0;
    for (double& change : changes) {
        Total baseline, masked;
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
    if (extreme == 0) {
        // Past the last resample, a normal tail of the same spread goes on.
        double variance = 0;
        for (const double change : changes)
            variance += std::pow(std::abs(change) - meanMagnitude, 2) / (resamples - 1);
        estimate.tailPValue =
            std::min(*estimate.pValue, std::erfc(std::abs(estimate.change()) / std::sqrt(2 * variance)));
    }

    std::ranges::sort(changes);
    estimate.interval = {changes[resamples / 40], changes[resamples - resamples / 40 - 1]};
    if (std::ranges::count_if(counts, [](const auto& pair) { return pair.first != pair.second; }) < fewestChanges)
        widenForUnseenChanges(estimate, static_cast<double>(counts.size()), unitScore);
    if (unseen > 0)
        widenForTheRest(estimate, largestInfluence(pairs, field, scoreOf), unseen);
}

} // namespace

std::vector<double> partsOfChange(Metric metric, const Pairs& pairs) {
    const auto correlationOf = [&](SideOf side) {
        std::vector<const Outcome*> outcomes(pairs.size());
        std::ranges::transform(pairs, outcomes.begin(), side);
        return correlate(metric, outcomes);
    };
    const auto before = correlationOf(&OutcomePair::baseline);
    auto [after, parts] = correlationOf(&OutcomePair::masked);
    for (std::size_t index = 0; index < parts.size(); ++index)
        parts[index] += after - before.value - before.influences[index];
    return parts;
}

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

Estimate measure(Metric metric, const Pairs& pairs) {
    return {metric, score(metric, pairs, &OutcomePair::masked), score(metric, pairs, &OutcomePair::baseline)};
}

Estimate compare(Metric metric, const Pairs& pairs, std::size_t total) {
    auto estimate = measure(metric, pairs);
    if (pairs.size() < fewestExamplesForInterval)
        return estimate;
    const double sentenceScore = std::max(estimate.baseline, 1.0);
    const double unseen = total > pairs.size() ? 1 - static_cast<double>(pairs.size()) / static_cast<double>(total) : 0;
    switch (metric) {
    case Metric::Accuracy:
    case Metric::AccuracyNorm:
    case Metric::ExactMatch:
        if (std::ranges::all_of(pairs,
                                [metric](const auto& pair) { return shareOf(metric, *pair.masked).weight <= 1; }))
            testFlips(estimate, pairs);
        else
            testMean(estimate, pairs, unseen, 100);
        break;
    case Metric::MacroF1: testByBootstrap(estimate, pairs, unseen, &Outcome::labels, macroF1Score, 100); break;
    case Metric::Mcc: testByBootstrap(estimate, pairs, unseen, &Outcome::labels, mccScore, 200); break;
    case Metric::Bleu: testByBootstrap(estimate, pairs, unseen, &Outcome::bleu, bleuScore, sentenceScore); break;
    case Metric::Chrf: testByBootstrap(estimate, pairs, unseen, &Outcome::chrf, chrfScore, sentenceScore); break;
    case Metric::EntityF1: testByBootstrap(estimate, pairs, unseen, &Outcome::entities, entityF1Score, 100); break;
    case Metric::Pearson:
    case Metric::Spearman: testCorrelation(estimate, pairs, unseen); break;
    case Metric::Ndcg:
    case Metric::Mrr: testMean(estimate, pairs, unseen, 1); break;
    case Metric::Perplexity: testPerplexity(estimate, pairs, total); break;
    case Metric::Loss:
    case Metric::Cosine:
    case Metric::Shift:
    case Metric::LogitDifference: testMean(estimate, pairs, unseen); break;
    case Metric::Agreement:
        testMean(estimate, pairs, unseen, 100);
        estimate.interval = {std::max(estimate.interval->low, -estimate.baseline),
                             std::min(estimate.interval->high, 100 - estimate.baseline)};
        break;
    case Metric::Kl: testDivergence(estimate, pairs, unseen); break;
    }
    // sacreBLEU's strict comparison would call identical outputs significant.
    if (estimate.change() == 0)
        estimate.pValue = estimate.tailPValue = 1;
    if (!estimate.tailPValue)
        estimate.tailPValue = estimate.pValue;
    if (comparesWithDense(metric))
        estimate.pValue = estimate.tailPValue = std::nullopt;
    return estimate;
}

} // namespace headscope
