#include "engine/analyses/dynamics/dynamicsjob.h"
#include "engine/analyses/gates/gatelevels.h"
#include "tests/support/suite.h"
#include "tests/support/trainprobes.h"

#include <numeric>

namespace headscope::test {
namespace {

/// Louizos et al.'s distribution function of a gate, for values from 0 to below 1.
double probabilityUpTo(double value, double logOdds) {
    const double unstretched = (value + 0.1) / 1.2;
    return 1 / (1 + std::exp(logOdds - 0.33 * std::log(unstretched / (1 - unstretched))));
}

} // namespace

/// The gates' distribution, batches, dropout and the test for roles, each without a model.
class TrainingPartsTest : public QObject {
    Q_OBJECT

private slots:
    void gatesAreDrawnFromTheHardConcreteDistribution() {
        constexpr int count = 200'000;
        for (const double logOdds : {-3.0, -0.5, 0.0, 1.0, 3.0}) {
            const auto draws = drawsOfGate(logOdds, count);
            QCOMPARE(std::ranges::min(draws), 0.0F);
            QCOMPARE(std::ranges::max(draws), 1.0F);
            for (const double value : {0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99999}) {
                const auto below = std::ranges::count_if(draws, [value](float draw) { return draw <= value; });
                VERIFY_CLOSE(static_cast<double>(below) / count, probabilityUpTo(value, logOdds), 0.004);
            }
            VERIFY_CLOSE(openProbabilityOfGate(logOdds), 1 - probabilityUpTo(0, logOdds), 1e-6);
        }
    }

    void aTrainedGateIsFractionalOnlyBetweenItsLimits() {
        QCOMPARE(testValueOfGate(-2.4), 0.0);
        QCOMPARE(testValueOfGate(0), 0.5);
        QVERIFY(testValueOfGate(2.39) < 1);
        QCOMPARE(testValueOfGate(2.4), 1.0);
    }

    void eachEpochHasEveryExampleOnceInBatchesWithinTheBudget() {
        std::vector<int> lengths(100);
        std::iota(lengths.begin(), lengths.end(), 1);
        std::vector<int> order;
        for (const auto& batch : batchesOf(lengths, 90, 200)) {
            const int tokens = std::reduce(batch.begin(), batch.end()) + static_cast<int>(batch.size());
            QVERIFY(!batch.empty() && (tokens <= 90 || batch.size() == 1));
            order.insert(order.end(), batch.begin(), batch.end());
        }
        QCOMPARE(std::set(order.begin(), order.begin() + 100).size(), 100U);
        QCOMPARE(std::set(order.begin() + 100, order.begin() + 200).size(), 100U);
        QVERIFY(!std::equal(order.begin(), order.begin() + 100, order.begin() + 100));
    }

    void dropoutDropsItsShareAndKeepsTheMean() {
        const auto [zeros, mean] = zerosAndMeanAfterDropout(0.3);
        VERIFY_CLOSE(zeros, 0.3, 0.01);
        VERIFY_CLOSE(mean, 1, 0.01);
    }

    void theSurvivalOfRolesIsTestedExactly() {
        // Fisher's tea tasting: three of four in the right group have the chance 17 in 70.
        GateLevel level;
        for (int index = 0; index < 8; ++index) {
            const HeadId head{{AttentionKind::Encoder, 0}, index};
            level.gated.insert(level.gated.end(), {head, {{AttentionKind::Cross, 0}, index}});
            level.evaluation.mask.setOff(head, index == 3 || index > 4);
            if (index < 4)
                level.rolesBefore[head] = {allRoles.front()};
        }
        const auto survival = roleSurvival(level);
        QCOMPARE(std::tie(survival.withRole, survival.keptWithRole, survival.withoutRole, survival.keptWithoutRole),
                 std::tuple(4, 3, 4, 1));
        VERIFY_CLOSE(survival.pValue, 17.0 / 70, 1e-9);
    }

    void aRelativeScoreIsBelowOneWhenItIsWorse() {
        const auto relative = [](Metric metric, double value, double baseline) {
            return relativeScore({.metric = metric, .value = value, .baseline = baseline});
        };
        QCOMPARE(relative(Metric::Bleu, 15, 20), 0.75);
        QCOMPARE(relative(Metric::Loss, 4, 2), 0.5);
        QVERIFY(!relative(Metric::Bleu, 1, 0));
    }
};

REGISTER_SUITE(TrainingPartsTest);

} // namespace headscope::test

#include "trainingpartstest.moc"
