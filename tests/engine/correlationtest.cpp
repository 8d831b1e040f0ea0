#include "engine/task/dropbound.h"
#include "engine/task/metrics/valuemetrics.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

#include <random>

namespace headscope::test {
namespace {

struct ScoredPairs {
    std::vector<Outcome> before;
    std::vector<Outcome> after;

    std::vector<OutcomePair> pairs() const {
        std::vector<OutcomePair> all(before.size());
        for (std::size_t index = 0; index < all.size(); ++index)
            all[index] = {&before[index], &after[index]};
        return all;
    }
};

/// True scores come in steps, as ratings do, and the mask adds noise.
ScoredPairs drawScoredPairs(int count, std::mt19937& random) {
    std::normal_distribution<float> normal;
    ScoredPairs drawn;
    for (int index = 0; index < count; ++index) {
        const float truth = std::round(2 * normal(random));
        const float value = truth + normal(random);
        drawn.before.push_back({.predictions = 1, .values = {value}, .trueValues = {truth}});
        drawn.after.push_back({.predictions = 1, .values = {value + normal(random)}, .trueValues = {truth}});
    }
    return drawn;
}

} // namespace

/// The values of these metrics are held to SciPy's and scikit-learn's in taskcasestest.
class CorrelationTest : public QObject {
    Q_OBJECT

private slots:
    void anInfluenceIsWhatOneMoreCopyDoes() {
        constexpr int size = 20, copies = 500;
        std::mt19937 random(1);
        const auto drawn = drawScoredPairs(size, random);
        std::vector<const Outcome*> many;
        for (int copy = 0; copy < copies; ++copy)
            for (const auto& outcome : drawn.before)
                many.push_back(&outcome);
        for (const auto metric : {Metric::Pearson, Metric::Spearman}) {
            const auto whole = correlate(metric, {many.begin(), many.begin() + size});
            for (int index = 0; index < size; ++index) {
                auto more = many;
                more.push_back(many[index]);
                VERIFY_CLOSE((correlate(metric, more).value - whole.value) * size * copies, whole.influences[index],
                             2e-3);
            }
        }
    }

    void intervalsAndBoundsHoldTheTrueChange() {
        constexpr int trials = 400;
        std::mt19937 random(2);
        for (const auto metric : {Metric::Pearson, Metric::Spearman}) {
            const double truth = measure(metric, drawScoredPairs(100'000, random).pairs()).change();
            int covered = 0, bounded = 0;
            for (int trial = 0; trial < trials; ++trial) {
                const auto drawn = drawScoredPairs(100, random);
                const auto interval = *compare(metric, drawn.pairs()).interval;
                covered += interval.low <= truth && truth <= interval.high ? 1 : 0;
                bounded += -truth <= boundDrop(metric, drawn.pairs()).most ? 1 : 0;
            }
            QVERIFY2(covered >= 0.92 * trials && covered <= 0.98 * trials && bounded >= 0.94 * trials,
                     qPrintable(QString("%1 and %2").arg(covered).arg(bounded)));
        }
    }

    void aModelThatScoresAllAlikeGetsNoCredit() {
        const Outcome tied{.values = {1, 1, 1, 1}, .trueValues = {1, 0, 0, 0}};
        QCOMPARE(correlate(Metric::Spearman, {&tied}).value, 0);
        QCOMPARE(reciprocalRankAtTen(tied), 0.25);
        VERIFY_CLOSE(ndcgAtTen(tied), (1 + 1 / std::log2(3) + 0.5 + 1 / std::log2(5)) / 4, 1e-12);
    }
};

REGISTER_SUITE(CorrelationTest);

} // namespace headscope::test

#include "correlationtest.moc"
