#include "engine/task/assignment.h"
#include "engine/task/significance.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

#include <numeric>
#include <random>

namespace headscope::test {
namespace {

Estimate compareAll(Metric metric, const std::vector<Outcome>& baseline, const std::vector<Outcome>& masked) {
    std::vector<OutcomePair> pairs;
    pairs.reserve(baseline.size());
    for (std::size_t index = 0; index < baseline.size(); ++index)
        pairs.push_back({&baseline[index], &masked[index]});
    return compare(metric, pairs);
}

Config sacreBleu() {
    return Config::read(fixtureFolder() / "sacrebleu.json");
}

std::vector<Outcome> translations(const std::string& system) {
    const auto references = texts(sacreBleu()["references"]);
    std::vector<Outcome> outcomes;
    for (const auto& output : texts(sacreBleu()[system])) {
        const std::vector reference{references[outcomes.size()]};
        outcomes.push_back(
            {.predictions = 1, .bleu = countBleu(output, reference), .chrf = countChrf(output, reference)});
    }
    return outcomes;
}

Interval intervalOf(const Estimate& estimate) {
    return estimate.interval.value_or(Interval{NAN, NAN});
}

} // namespace

class MetricsTest : public QObject {
    Q_OBJECT

private slots:
    void equalsSacreBleuOnAwkwardSentences() {
        const auto cases = sacreBleu()["cases"].items();
        QVERIFY(!cases.empty());
        for (const auto& item : cases) {
            const auto references = texts(item["references"]);
            VERIFY_CLOSE(bleuScore(countBleu(item["hypothesis"].text(), references)), item["bleu"].number(), 1e-5);
            VERIFY_CLOSE(chrfScore(countChrf(item["hypothesis"].text(), references)), item["chrf"].number(), 1e-5);
        }
    }

    void equalsSacreBleusPairedBootstrap() {
        for (const auto metric : {Metric::Bleu, Metric::Chrf}) {
            const auto estimate = compareAll(metric, translations("baseline"), translations("system"));
            VERIFY_CLOSE(estimate.pValue.value_or(NAN),
                         sacreBleu()["p_values"][std::string(metricName(metric))].number(), 1e-7);
            QVERIFY(intervalOf(estimate).low < estimate.change() && estimate.change() < intervalOf(estimate).high);
        }
    }

    void callsNoChangeInsignificantWithoutClaimingCertainty() {
        const auto outcomes = translations("baseline");
        for (const auto metric : {Metric::Accuracy, Metric::Bleu, Metric::Chrf}) {
            const auto estimate = compareAll(metric, outcomes, outcomes);
            QCOMPARE(estimate.pValue, 1.0);
            QVERIFY(intervalOf(estimate).low < 0 && intervalOf(estimate).high > 0);
        }
    }

    void testsAccuracyExactly() {
        std::vector<Outcome> baseline(100, {.predictions = 1, .correct = 1});
        auto masked = baseline;
        for (int lost = 0; lost < 8; ++lost)
            masked[lost].correct = 0;
        baseline[50].correct = baseline[51].correct = 0;
        const auto estimate = compareAll(Metric::Accuracy, baseline, masked);
        QCOMPARE(estimate.change(), -6.0);
        // Two or fewer of ten fair flips, either way.
        VERIFY_CLOSE(estimate.pValue.value_or(NAN), 2.0 * (1 + 10 + 45) / 1024, 1e-12);
        // (3 - 9) / 102, plus or minus 1.96 * sqrt((12 / 102 - (6 / 102)^2) / 102).
        VERIFY_CLOSE(intervalOf(estimate).low, -12.4401, 1e-3);
        VERIFY_CLOSE(intervalOf(estimate).high, 0.6754, 1e-3);
    }

    void testsLossByItsStandardError() {
        const std::vector<Outcome> baseline(50, {.predictions = 1, .loss = 2});
        auto masked = baseline;
        for (std::size_t index = 0; index < masked.size(); ++index)
            masked[index].loss += 1.0 / 7 + (index % 2 == 0 ? 1 : -1);
        // The changes have a standard error of 1/7, so their mean is one of them from zero.
        const auto estimate = compareAll(Metric::Loss, baseline, masked);
        VERIFY_CLOSE(estimate.pValue.value_or(NAN), 0.3222234, 1e-7);
        VERIFY_CLOSE(intervalOf(estimate).high, 3.009575 / 7, 1e-5);
    }

    void carriesTheLossIntervalOverToPerplexity() {
        const std::vector<Outcome> baseline(50, {.predictions = 4, .loss = 8});
        auto masked = baseline;
        for (std::size_t index = 0; index < masked.size(); ++index)
            masked[index].loss += index % 2 == 0 ? 3 : -1;
        const auto loss = compareAll(Metric::Loss, baseline, masked);
        const auto perplexity = compareAll(Metric::Perplexity, baseline, masked);
        VERIFY_CLOSE(perplexity.value, std::exp(2.25), 1e-9);
        VERIFY_CLOSE(perplexity.baseline + intervalOf(perplexity).low, std::exp(2 + intervalOf(loss).low), 1e-9);
        QCOMPARE(perplexity.pValue, loss.pValue);
    }

    void takesExamplesNotTokensAsIndependent() {
        const std::vector<Outcome> baseline(50, {.predictions = 10, .correct = 10});
        auto masked = baseline;
        for (std::size_t index = 0; index < masked.size(); index += 2)
            masked[index] = {.predictions = 10, .disagreements = 10};
        // Half of 50 examples fail whole, which has a standard error of 50 / 7 points.
        for (const auto metric : {Metric::Accuracy, Metric::Agreement})
            VERIFY_CLOSE(intervalOf(compareAll(metric, baseline, masked)).high, -50 + 2.009575 * 50 / 7, 1e-3);
        QVERIFY(!compareAll(Metric::Agreement, baseline, masked).pValue);
        QVERIFY(intervalOf(compareAll(Metric::Agreement, baseline, baseline)).low < 0);
    }

    void bootstrapsMacroF1AndMcc() {
        std::vector<Outcome> baseline(200);
        for (int index = 0; index < 200; ++index)
            baseline[index].labels = {index % 2, index % 2};
        auto masked = baseline;
        for (int index = 0; index < 40; ++index)
            masked[index].labels.predicted = 1 - index % 2;
        // On balanced labels, 20% of errors have a standard error of 2.83 points; MCC moves twice as far.
        for (const auto& [metric, factor] : {std::pair{Metric::MacroF1, 1}, {Metric::Mcc, 2}}) {
            const auto estimate = compareAll(metric, baseline, masked);
            VERIFY_CLOSE(estimate.change(), -20 * factor, 1e-9);
            VERIFY_CLOSE(intervalOf(estimate).high - intervalOf(estimate).low, 3.92 * 2.83 * factor, factor);
            QVERIFY(estimate.pValue < 0.01);
        }
    }

    void findsTheAssignmentThatTrialOfAllFinds() {
        std::mt19937 random(3);
        for (int round = 0; round < 300; ++round) {
            const int size = 1 + round % 6;
            std::vector gains(size, std::vector<std::int64_t>(size));
            for (auto& row : gains)
                std::ranges::generate(row, [&] { return random() % 9; });
            const auto totalOf = [&](const std::vector<int>& columns) {
                std::int64_t total = 0;
                for (int row = 0; row < size; ++row)
                    total += gains[row][columns[row]];
                return total;
            };
            std::vector<int> order(size);
            std::iota(order.begin(), order.end(), 0);
            const auto found = bestAssignment(gains);
            QVERIFY(std::ranges::is_permutation(found, order));
            do {
                QVERIFY(totalOf(order) <= totalOf(found));
            } while (std::ranges::next_permutation(order).found);
        }
    }

    void givesNoIntervalOnFewExamples() {
        const std::vector<Outcome> few(fewestExamplesForInterval - 1, {.predictions = 1, .correct = 1});
        const auto estimate = compareAll(Metric::Accuracy, few, few);
        QVERIFY(!estimate.interval && !estimate.pValue);
    }
};

REGISTER_SUITE(MetricsTest);

} // namespace headscope::test

#include "metricstest.moc"
