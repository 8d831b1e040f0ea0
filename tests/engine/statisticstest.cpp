#include "engine/probe/statistics.h"
#include "engine/core/csv.h"
#include "engine/core/shuffle.h"
#include "engine/core/workspaceinfo.h"
#include "engine/probe/trials.h"
#include "engine/task/significance.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

namespace headscope::test {
namespace {

HeadId encoderHead(int layer, int index) {
    return {{AttentionKind::Encoder, layer}, index};
}

HeadScores scoresOf(const std::vector<std::vector<double>>& layers) {
    HeadScores scores;
    for (int layer = 0; layer < std::ssize(layers); ++layer)
        for (int index = 0; index < std::ssize(layers[layer]); ++index)
            scores.set(encoderHead(layer, index), layers[layer][index]);
    return scores;
}

WorkspaceInfo dataWith(const std::vector<std::string>& cells) {
    WorkspaceInfo info{.columns = {"topic"}};
    for (const auto& cell : cells)
        info.examples.push_back({.cells = {cell}, .tokens = static_cast<int>(info.examples.size()) + 1});
    return info;
}

std::vector<std::string> namesOf(const std::vector<Slice>& slices) {
    std::vector<std::string> names(slices.size());
    std::ranges::transform(slices, names.begin(), &Slice::name);
    return names;
}

/// BLEU of 300 sentences, of which the masked model spoils so many.
Estimate bleuWithSpoilt(int spoilt) {
    const std::string reference = "the old bridge will be closed until March";
    const Outcome good{.bleu = countBleu(reference, {reference})};
    const Outcome bad{.bleu = countBleu("the old bridge will open in the spring", {reference})};
    std::vector<OutcomePair> pairs(300, {&good, &good});
    std::fill_n(pairs.begin(), spoilt, OutcomePair{&good, &bad});
    return compare(Metric::Bleu, pairs);
}

/// The share of samples of 30 whose interval holds the change on all the pairs.
double coverage(Metric metric, const std::vector<OutcomePair>& pairs, std::size_t total) {
    constexpr int trials = 1000;
    const double change = measure(metric, pairs).change();
    int contained = 0;
    for (int seed = 0; seed < trials; ++seed) {
        const auto order = shuffledIndices(static_cast<int>(pairs.size()), seed);
        std::vector<OutcomePair> sample(fewestExamplesForInterval);
        std::ranges::transform(std::span(order).first(sample.size()), sample.begin(),
                               [&](int at) { return pairs[at]; });
        const auto interval = compare(metric, sample, total).interval.value();
        contained += interval.low <= change && change <= interval.high ? 1 : 0;
    }
    return static_cast<double>(contained) / trials;
}

} // namespace

class StatisticsTest : public QObject {
    Q_OBJECT

private slots:
    void correlationsMatchAWorkedExampleWithTies() {
        const auto correlation = correlate(scoresOf({{1, 2, 3, 10, 99}}), scoresOf({{1, 3, 3, 4}}));
        QCOMPARE(correlation.heads, 4);
        VERIFY_CLOSE(correlation.pearson.value(), 12 / std::sqrt(50 * 4.75), 1e-12);
        VERIFY_CLOSE(correlation.spearman.value(), 4.5 / std::sqrt(5 * 4.5), 1e-12);
    }

    void aCorrelationWithoutSpreadIsUndefined() {
        QVERIFY(!correlate(scoresOf({{1, 2, 3}}), scoresOf({{0.1, 0.1, 0.1}})).pearson);
        QVERIFY(!correlate(scoresOf({{1, 2}}), scoresOf({{1, 2}})).spearman);
        QVERIFY(!correlateWithinLayers({}, {}).spearman);
    }

    void layersCanAgreeOverallAndDisagreeWithin() {
        const auto x = scoresOf({{1, 2, 3}, {11, 12, 13}, {5, 5, 5}});
        const auto y = scoresOf({{3, 2, 1}, {13, 12, 11}, {4, 5, 6}});
        QVERIFY(correlate(x, y).pearson.value() > 0.9);
        VERIFY_CLOSE(correlateWithinLayers(x, y).spearman.value(), -1, 1e-12);
        QCOMPARE(correlateWithinLayers(x, y).heads, 6);
        VERIFY_CLOSE(standardisedPerLayer(x).at(encoderHead(1, 2)).value(), std::sqrt(1.5), 1e-12);
        QVERIFY(!standardisedPerLayer(x).at(encoderHead(2, 0)));
    }

    void correctionStepsUpAndCountsMissingTests() {
        const auto pValues = scoresOf({{0.04, 0.001, 0.03, 1}});
        const std::array expected{0.16 / 3, 0.004, 0.16 / 3, 1.0};
        for (int index = 0; index < 4; ++index)
            VERIFY_CLOSE(benjaminiHochberg(pValues).at(encoderHead(0, index)).value(), expected.at(index), 1e-12);
        QCOMPARE(countSignificant(benjaminiHochberg(pValues)), 1);
        QCOMPARE(countSignificant(benjaminiHochberg(pValues, 40)), 0);
    }

    void oneImportantHeadAmongAThousandSurvivesCorrection() {
        HeadEstimates estimates{{encoderHead(0, 0), bleuWithSpoilt(40)}};
        const auto harmless = bleuWithSpoilt(0);
        for (int index = 1; index < 1024; ++index)
            estimates[encoderHead(index / 32, index % 32)] = harmless;
        VERIFY_CLOSE(estimates.begin()->second.pValue.value(), 1.0 / 1001, 1e-12);
        const auto summary = summariseSweep(estimates);
        QCOMPARE(countSignificant(summary.correctedPValues), 1);
        QCOMPARE(summary.pValues.at(encoderHead(0, 1)), 1.0);
    }

    void studentsTailEqualsSciPys() {
        const std::vector<std::array<double, 3>> cases{
            {-3.98, 29.0, 0.000422380961444}, {4.01, 29.0, 0.000389343815955},   {30.0, 99.0, 1.70084991173e-51},
            {1.0, 99999.0, 0.317312927588},   {4.0, 99999.0, 6.33879980125e-05}, {9.0, 99999.0, 2.29540939036e-19}};
        const Outcome original{.predictions = 1, .loss = 5};
        for (const auto [t, degreesOfFreedom, tail] : cases) {
            // Changes of m - 1 and m + 1 in turn have t = m * sqrt(degrees of freedom).
            const Outcome low{.predictions = 1, .loss = 4 + t / std::sqrt(degreesOfFreedom)};
            const Outcome high{.predictions = 1, .loss = low.loss + 2};
            std::vector<OutcomePair> pairs;
            for (int example = 0; example <= degreesOfFreedom; ++example)
                pairs.push_back({&original, example % 2 == 0 ? &low : &high});
            VERIFY_CLOSE(compare(Metric::Loss, pairs, pairs.size()).pValue.value() / tail, 1, 1e-6);
        }
    }

    void aboveItsFloorThePValueIsSacreBleus() {
        const auto estimate = bleuWithSpoilt(2);
        QVERIFY(estimate.pValue.value() > 0.01);
        QCOMPARE(estimate.tailPValue, estimate.pValue);
    }

    void aRunningIntervalAllowsForSkew() {
        const Outcome original{.predictions = 1};
        std::vector<Outcome> masked(1000);
        std::vector<OutcomePair> pairs;
        for (auto& outcome : masked) {
            // Quantiles of an exponential distribution, and of its cube for a heavy tail.
            const double quantile = -std::log((static_cast<double>(pairs.size()) + 0.5) / 1000);
            outcome = {.predictions = 1, .loss = quantile, .divergence = std::pow(quantile, 3) / 1000};
            pairs.push_back({&original, &outcome});
        }
        for (const auto metric : {Metric::Loss, Metric::Perplexity, Metric::Kl}) {
            QVERIFY(coverage(metric, pairs, 0) < 0.94);
            QVERIFY(coverage(metric, pairs, pairs.size()) > 0.95);
            const auto last = compare(metric, pairs, pairs.size()).interval.value();
            QCOMPARE(last.low, compare(metric, pairs).interval.value().low);
            QCOMPARE(last.high, compare(metric, pairs).interval.value().high);
        }
    }

    void theBestSurvivorFollowsTheMetricsDirection() {
        for (const auto metric : {Metric::Bleu, Metric::Loss}) {
            const HeadEstimates estimates{
                {encoderHead(0, 0), {metric, 2}}, {encoderHead(0, 1), {metric, 3}}, {encoderHead(0, 2), {metric, 1}}};
            QCOMPARE(bestSurvivors(estimates).begin()->second.index, metric == Metric::Bleu ? 1 : 2);
        }
        const auto control = compareWithRandom(
            {Metric::Loss, 2}, {{Metric::Loss, 1}, {Metric::Loss, 2}, {Metric::Loss, 3}, {Metric::Loss, 6}});
        QCOMPARE(std::tuple(control.asGood, control.asBad, control.mean, control.highest), std::tuple(2, 3, 3.0, 6.0));
    }

    void randomMasksKeepTheSizeAndTheKindAndFollowTheSeed() {
        HeadLayout layout;
        layout.addLayer({}, 12);
        layout.remove(encoderHead(0, 5));
        auto mask = HeadMask::parse("enc.0.0,enc.0.1,enc.0.2", layout);
        mask.setAblation({AblationKind::Patch});
        const auto masks = randomMasksLike(mask, layout, 40, 1);
        std::set<HeadId> drawn;
        for (const auto& random : masks) {
            QVERIFY(random.count() == 3 && random.ablation() == mask.ablation());
            drawn.insert(random.offHeads().begin(), random.offHeads().end());
        }
        const auto single = HeadMask::parse("enc.0.0", layout);
        const auto others = randomMasksLike(single, layout, 40, 1);
        QVERIFY(others.size() == 10 && std::ranges::count(others, single) == 0);
        QVERIFY(drawn.size() == 11 && !drawn.contains(encoderHead(0, 5)));
        QVERIFY(masks == randomMasksLike(mask, layout, 40, 1) && masks != randomMasksLike(mask, layout, 40, 2));
    }

    void lengthsFallIntoQuartersAndValuesIntoTheirOwnSlices() {
        const auto info = dataWith({"b", "a", "", "b", "b", "a", "b", "b"});
        QCOMPARE(namesOf(slicesOf(info, "length")).at(1), "length: 3 to 4 tokens");
        QCOMPARE(slicesOf(info, "length").back().examples, (std::vector{6, 7}));
        QCOMPARE(namesOf(slicesOf(info, "topic")),
                 (std::vector<std::string>{"topic: (empty)", "topic: a", "topic: b"}));
        QCOMPARE(slicesOf(info, "topic").at(1).examples, (std::vector{1, 5}));
        VERIFY_CONTAINS(refusalOf([&] { slicesOf(info, "genre"); }), "length, topic");
    }

    void manyNumbersBecomeRangesAndManyWordsArePooled() {
        std::vector<std::string> numbers, words{"w7"};
        for (int index = 0; index < 40; ++index) {
            numbers.push_back(std::to_string(1'700'000'000 + index));
            words.push_back(concat('w', index));
        }
        QCOMPARE(namesOf(slicesOf(dataWith(numbers), "topic")).at(1), "topic: 1700000010 to 1700000019");
        const auto slices = slicesOf(dataWith(words), "topic");
        QCOMPARE(slices.front().name, "topic: w7");
        QCOMPARE(slices.back().name, "topic: (21 other values)");
        QCOMPARE(slices.back().examples.size(), 21U);
    }

    void csvKeepsTextAsText() {
        QCOMPARE(toCsv({{"=1+1", " @x", "-1+cmd", "\t1", "+A1"}}), "'=1+1,' @x,'-1+cmd,\"'\t1\",'+A1\n");
        QCOMPARE(toCsv({{"a,\"b\"\n", "x;=1", "-1", -0.5, std::nan(""), std::optional<double>()}}),
                 "\"a,\"\"b\"\"\n\",\"x;=1\",-1,-0.5,,\n");
    }
};

REGISTER_SUITE(StatisticsTest);

} // namespace headscope::test

#include "statisticstest.moc"
