#include "engine/task/significance.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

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
        outcomes.push_back({.bleu = countBleu(output, reference), .chrf = countChrf(output, reference)});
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
        std::vector<Outcome> baseline(100, {.isCorrect = true});
        auto masked = baseline;
        for (int lost = 0; lost < 8; ++lost)
            masked[lost].isCorrect = false;
        baseline[50].isCorrect = baseline[51].isCorrect = false;
        const auto estimate = compareAll(Metric::Accuracy, baseline, masked);
        QCOMPARE(estimate.change(), -6.0);
        // Two or fewer of ten fair flips, either way.
        VERIFY_CLOSE(estimate.pValue.value_or(NAN), 2.0 * (1 + 10 + 45) / 1024, 1e-12);
        // (3 - 9) / 102, plus or minus 1.96 * sqrt((12 / 102 - (6 / 102)^2) / 102).
        VERIFY_CLOSE(intervalOf(estimate).low, -12.4401, 1e-3);
        VERIFY_CLOSE(intervalOf(estimate).high, 0.6754, 1e-3);
    }

    void testsLossByItsStandardError() {
        const std::vector<Outcome> baseline(50, {.loss = 2, .predictions = 1});
        auto masked = baseline;
        for (std::size_t index = 0; index < masked.size(); ++index)
            masked[index].loss += 1.0 / 7 + (index % 2 == 0 ? 1 : -1);
        // The changes have a standard error of 1/7, so their mean is one of them from zero.
        const auto estimate = compareAll(Metric::Loss, baseline, masked);
        VERIFY_CLOSE(estimate.pValue.value_or(NAN), 0.31731, 1e-5);
        VERIFY_CLOSE(intervalOf(estimate).high, 2.95996 / 7, 1e-5);
    }

    void givesNoIntervalOnFewExamples() {
        const std::vector<Outcome> few(fewestExamplesForInterval - 1, {.isCorrect = true});
        const auto estimate = compareAll(Metric::Accuracy, few, few);
        QVERIFY(!estimate.interval && !estimate.pValue);
    }
};

static const bool isRegistered = registerSuite<MetricsTest>();

} // namespace headscope::test

#include "metricstest.moc"
