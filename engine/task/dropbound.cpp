#include "engine/task/dropbound.h"

#include "engine/task/metrictotal.h"

#include <limits>
#include <numeric>

namespace headscope {
namespace {

constexpr double normal95 = 1.6448536269514722;
constexpr double chanceToMiss = 0.05;
constexpr double unbounded = std::numeric_limits<double>::infinity();

/// The drop if every example went as badly as one plausibly can.
double ruinOf(const DropScale& scale) {
    if (const double span = metricSpan(scale.metric); span > 0)
        return span;
    if (judgesWriting(scale.metric))
        return std::max(scale.baseline, 1.0);
    // These have no worst case. A prediction that tips over costs about a nat.
    return 1 / scale.predictionsPerExample;
}

/// Gaffke's bound on a mean: the 95th percentile under Dirichlet weights, with one more value as bad as `worst`. For
/// values of 0 and 1 it is Clopper and Pearson's. The percentile is Wilson and Hilferty's, from three moments.
double upperBound(std::vector<double> values, double worst) {
    worst = std::max(worst, std::ranges::max(values));
    values.push_back(worst);
    const auto size = static_cast<double>(values.size());
    const double mean = std::accumulate(values.begin(), values.end(), 0.0) / size;
    double squares = 0, cubes = 0;
    for (const double value : values) {
        squares += (value - mean) * (value - mean) / size;
        cubes += (value - mean) * (value - mean) * (value - mean) / size;
    }
    const double spread = std::sqrt(squares / (size + 1));
    if (spread == 0)
        return worst;
    const double skew = 2 * cubes / ((size + 1) * (size + 2)) / std::pow(spread, 3);
    const double root = normal95 / 6 - skew / 36;
    return mean + spread * 2 * root * (3 + 3 * skew * root + skew * skew * root * root);
}

} // namespace

DropBounds boundDrop(Metric metric, const std::vector<OutcomePair>& pairs) {
    if (pairs.empty())
        return {0, -unbounded, unbounded};
    if (metric == Metric::Perplexity) {
        const auto loss = boundDrop(Metric::Loss, pairs);
        const double baseline = measure(metric, pairs).baseline;
        return {baseline * std::expm1(loss.estimate), baseline * std::expm1(loss.least),
                baseline * std::expm1(loss.most)};
    }
    MetricTotal baseline(metric), masked(metric);
    double predictions = 0;
    for (const auto& pair : pairs) {
        baseline += *pair.baseline;
        masked += *pair.masked;
        predictions += pair.masked->predictions;
    }
    const double sign = isLowerBetter(metric) ? -1 : 1;
    const double estimate = sign * (baseline.score() - masked.score());
    const auto size = static_cast<double>(pairs.size());
    // What counting an example twice does to the drop makes any metric a mean, of values like these.
    std::vector<double> drops, gains;
    const auto parts = isCorrelation(metric) ? partsOfChange(metric, pairs) : std::vector<double>();
    for (const auto& pair : pairs) {
        if (isCorrelation(metric)) {
            drops.push_back(-parts[drops.size()]);
        } else {
            const double doubled =
                (MetricTotal(baseline) += *pair.baseline).score() - (MetricTotal(masked) += *pair.masked).score();
            drops.push_back(estimate + (size + 1) * (sign * doubled - estimate));
        }
        gains.push_back(-drops.back());
    }
    const double ruin = ruinOf({metric, baseline.score(), std::max(1.0, predictions / size)});
    return {estimate, -upperBound(std::move(gains), ruin), upperBound(std::move(drops), ruin)};
}

double DropScale::finestDrop(double examples) const {
    const double drop = ruinOf(*this) * (1 - std::pow(chanceToMiss, 1 / examples));
    return metric == Metric::Perplexity ? baseline * std::expm1(drop) : drop;
}

double DropScale::examplesFor(double drop) const {
    const double share = (metric == Metric::Perplexity ? std::log1p(drop / baseline) : drop) / ruinOf(*this);
    return share <= 0 ? unbounded : share >= 1 ? 1 : std::ceil(std::log(chanceToMiss) / std::log1p(-share));
}

} // namespace headscope
