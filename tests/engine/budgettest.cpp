#include "engine/prune/prunerequest.h"
#include "engine/task/dropbound.h"
#include "engine/task/dropbudget.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"

#include <deque>
#include <fstream>
#include <random>

namespace headscope::test {
namespace {

Outcome answerOf(int gold, int predicted) {
    return {.predictions = 1, .correct = gold == predicted ? 1 : 0, .labels = {gold, predicted}};
}

/// A classifier's examples, before and after.
struct Answers {
    Answers& add(int count, int gold, int before, int after) {
        for (int example = 0; example < count; ++example) {
            const auto* baseline = &outcomes.emplace_back(answerOf(gold, before));
            auto& masked = outcomes.emplace_back(answerOf(gold, after));
            masked.disagreements = before != after ? 1 : 0;
            pairs.push_back({baseline, &masked});
        }
        return *this;
    }

    std::deque<Outcome> outcomes;
    std::vector<OutcomePair> pairs;
};

DropBudget budgetInAccuracy(double drop, std::set<int> rare = {}) {
    return {Metric::Accuracy, drop, {"ham", "spam"}, std::move(rare)};
}

/// What each point of a real curve made of each example, as headscope-record-curves wrote it.
struct RecordedCurve {
    RecordedCurve(const QString& name, Metric metric) : metric(metric) {
        std::ifstream file(fixtureFolder().parent_path() / "curves" / name.toStdString());
        for (int removed = 0, examples = 0; file >> removed >> examples;) {
            heads.push_back(removed);
            for (auto& outcome : points.emplace_back(examples)) {
                if (metric == Metric::Bleu)
                    std::ranges::for_each(outcome.bleu.values, [&file](auto& count) { file >> count; });
                else if (int gold = 0, predicted = 0; file >> gold >> predicted)
                    outcome = answerOf(gold, predicted);
            }
        }
    }

    std::vector<OutcomePair> pairsAt(int point, const std::vector<int>& examples) const {
        std::vector<OutcomePair> pairs;
        pairs.reserve(examples.size());
        for (const int example : examples)
            pairs.push_back({&points.front()[example], &points[point][example]});
        return pairs;
    }

    double trueDropAt(int point) const {
        std::vector<int> all(points.front().size());
        std::iota(all.begin(), all.end(), 0);
        return -measure(metric, pairsAt(point, all)).change();
    }

    /// Where a run on these examples ends, in steps of two recorded points.
    int stopOn(const std::vector<int>& examples, double drop) const {
        auto budget = metric == Metric::Bleu ? DropBudget{metric, drop} : budgetInAccuracy(drop);
        if (seemToFlatter(budget, pairsAt(0, examples), {}))
            budget.drop *= shareForFlatteringExamples;
        const auto passes = [&](int point) {
            return point < std::ssize(points) && judgeBudget(budget, pairsAt(point, examples)).verdict == Verdict::Met;
        };
        int reached = 0;
        while (passes(reached) && passes(reached + 2))
            reached += 2;
        for (const int point : countsWithin(reached, reached + 2))
            if (passes(reached) && passes(point))
                reached = point;
        return reached;
    }

    Metric metric;
    std::vector<int> heads;
    std::vector<std::vector<Outcome>> points;
};

} // namespace

class BudgetTest : public QObject {
    Q_OBJECT

private slots:
    void theBoundOnLostExamplesIsClopperAndPearsons() {
        // From scipy.stats.beta.ppf(0.95, lost + 1, examples - lost).
        for (const auto& [lost, examples, exact] :
             {std::tuple{0, 30, 9.5034}, {0, 300, 0.99361}, {1, 100, 4.6560}, {5, 1000, 1.0484}, {20, 200, 14.199}}) {
            Answers answers;
            answers.add(lost, 0, 0, 1).add(examples - lost, 0, 0, 0);
            VERIFY_CLOSE(boundDrop(Metric::Accuracy, answers.pairs).most, exact, 0.02 * exact);
            VERIFY_CLOSE(boundDrop(Metric::Agreement, answers.pairs).most, exact, 0.02 * exact);
        }
    }

    void theForecastIsTheBoundOfAnUnchangedModel() {
        const DropScale accuracy;
        QCOMPARE(accuracy.examplesFor(1), 299.0);
        VERIFY_CLOSE(accuracy.finestDrop(300), 0.99361, 1e-4);
        QVERIFY(std::isinf(accuracy.examplesFor(0)));
        const auto verdictOn = [](int half) {
            return judgeBudget(budgetInAccuracy(1), Answers().add(half, 0, 0, 0).add(half, 1, 1, 1).pairs).verdict;
        };
        QCOMPARE(verdictOn(150), Verdict::Met);
        QCOMPARE(verdictOn(140), Verdict::Unproven);
    }

    void aLossBeyondTheBudgetIsMissedAndAnIntervalBeyondItUnproven() {
        Answers answers;
        answers.add(1000, 0, 0, 0).add(990, 1, 1, 1).add(5, 1, 1, 0).add(5, 0, 0, 1);
        QCOMPARE(judgeBudget(budgetInAccuracy(0.4), answers.pairs).verdict, Verdict::Missed);
        QCOMPARE(judgeBudget(budgetInAccuracy(0.6), answers.pairs).verdict, Verdict::Unproven);
        QCOMPARE(judgeBudget(budgetInAccuracy(1), answers.pairs).verdict, Verdict::Met);
        QCOMPARE(judgeBudget(budgetInAccuracy(1), answers.pairs, Interval{-1.1, 0}).verdict, Verdict::Unproven);
    }

    void alwaysGivingTheCommonestAnswerMeetsNoBudget() {
        Answers answers;
        answers.add(5000, 0, 0, 0).add(5, 1, 1, 0);
        QCOMPARE(judgeBudget(budgetInAccuracy(100), answers.pairs).verdict, Verdict::Missed);
        QCOMPARE(judgeBudget(budgetInAccuracy(100), Answers().add(5000, 0, 0, 0).pairs).verdict, Verdict::Unproven);
    }

    void aBudgetAsLargeAsTheWholeScoreProvesNothing() {
        const Outcome poor{.bleu = countBleu("a b c d e f g h", {"a b c d w x y z"})};
        const std::vector<OutcomePair> unchanged(1000, {&poor, &poor});
        QCOMPARE(judgeBudget({Metric::Bleu, 30}, unchanged).verdict, Verdict::Met);
        QCOMPARE(judgeBudget({Metric::Bleu, 40}, unchanged).verdict, Verdict::Unproven);
    }

    void aRareClassIsHeldToTheBudgetByItself() {
        DropBudget counted{.classes = {"a", "b", "c", "d"}};
        counted.countClasses({0, 0, 0, 0, 0, 1, 1, 1, 2, 2});
        QCOMPARE(counted.rareClasses, std::set{2});
        QCOMPARE(counted.absentClasses, std::set{3});
        const auto judged = [](int kept, int lost) {
            Answers answers;
            answers.add(9000, 0, 0, 0).add(kept, 1, 1, 1).add(lost, 1, 1, 0);
            return judgeBudget(budgetInAccuracy(1, {1}), answers.pairs);
        };
        QCOMPARE(judged(400, 0).verdict, Verdict::Met);
        QCOMPARE(judged(50, 0).verdict, Verdict::Unproven);
        QCOMPARE(judged(380, 20).verdict, Verdict::Missed);
        VERIFY_CONTAINS(judged(380, 20).reason.c_str(), "the class 'spam' loses 5.00");
    }

    void underDoubtfulLabelsAGainDoesNotPayForChangedAnswers() {
        Answers answers;
        answers.add(400, 0, 1, 1).add(400, 1, 0, 0).add(100, 0, 1, 0).add(100, 1, 0, 1);
        auto budget = budgetInAccuracy(1);
        QCOMPARE(judgeBudget(budget, answers.pairs).verdict, Verdict::Met);
        budget.doubtsLabels = true;
        QCOMPARE(judgeBudget(budget, answers.pairs).verdict, Verdict::Unproven);
    }

    void onRealCurvesTheTrueDropExceedsTheBudgetInAtMostOneRunInTen_data() {
        QTest::addColumn<QString>("drawnFrom");
        QTest::addColumn<QString>("truth");
        QTest::addColumn<int>("rows");
        QTest::addColumn<double>("drop");
        QTest::addColumn<int>("fewestHeads");
        const QString dev = "distilbert-sst2-dev.txt", news = "t5-newstest2013.txt";
        for (const auto& curve : {dev, news})
            for (const int rows : {200, 1000, 5000})
                for (const double drop : {0.5, 1.0, 2.0})
                    QTest::addRow("%s, %d rows, %g", qPrintable(curve), rows, drop)
                        << curve << curve << rows << drop << 0;
        for (const int rows : {200, 1000, 5000})
            QTest::addRow("training rows, %d", rows)
                << "distilbert-sst2-train.txt" << dev << rows << 1.0 << (rows == 5000 ? 29 : 0);
    }
    void onRealCurvesTheTrueDropExceedsTheBudgetInAtMostOneRunInTen() {
        ONLY_IN_SECOND_TIER();
        QFETCH(QString, drawnFrom);
        QFETCH(QString, truth);
        QFETCH(int, rows);
        QFETCH(double, drop);
        QFETCH(int, fewestHeads);
        constexpr int runs = 400;
        const auto metric = truth.startsWith("t5") ? Metric::Bleu : Metric::Accuracy;
        const RecordedCurve drawn(drawnFrom, metric), population(truth, metric);
        QVERIFY(!drawn.points.empty() && drawn.heads == population.heads);
        QVERIFY(population.trueDropAt(static_cast<int>(population.points.size()) - 1) > drop);
        // One file gives a third of its rows to the stop, and a file beside --eval-data two thirds.
        for (const int thirds : {1, 2}) {
            std::mt19937 random(rows);
            std::vector<int> heads;
            int exceeded = 0;
            for (int run = 0; run < runs; ++run) {
                std::vector<int> examples(rows * thirds / 3);
                std::ranges::generate(examples,
                                      [&] { return static_cast<int>(random() % drawn.points.front().size()); });
                const int stop = drawn.stopOn(examples, drop);
                exceeded += population.trueDropAt(stop) > drop ? 1 : 0;
                heads.push_back(drawn.heads[stop]);
            }
            std::ranges::sort(heads);
            qInfo("%d of 3 select: exceeded in %d of %d; heads removed: median %d, lowest tenth %d", thirds, exceeded,
                  runs, heads[runs / 2], heads[runs / 10]);
            QVERIFY(10 * exceeded <= runs);
            QVERIFY(heads[runs / 10] >= fewestHeads);
        }
    }
};

REGISTER_SUITE(BudgetTest);

} // namespace headscope::test

#include "budgettest.moc"
