#include "app/gui/state/pruningclock.h"
#include "tests/support/studydriver.h"

namespace headscope::test {
namespace {

PruneRequest twiceAsFast() {
    PruneRequest request;
    request.speedUp = 2;
    return request;
}

} // namespace

class PruningClockTest : public QObject {
    Q_OBJECT

private slots:
    void knowsNothingBeforeTheOriginalIsMeasured() { QVERIFY(!timeLeftOf({}, 5, {}, 30)); }

    void stepsToComeTakeAsLongAsThoseSoFar() {
        const auto left = timeLeftOf({}, 5, {{1, 10}, {2, 30}, {3, 50}}, 55).value();
        QCOMPARE(left.seconds, 55.0);
        QVERIFY(!left.isLeast);
    }

    void aLongFirstStepAddsToTheTimeLeft() {
        const auto early = timeLeftOf(twiceAsFast(), 3, {{1, 10}}, 10).value();
        const auto late = timeLeftOf(twiceAsFast(), 3, {{1, 10}}, 110).value();
        QCOMPARE(early.seconds, 45.0);
        QCOMPARE(late.seconds, 125.0);
        QVERIFY(early.isLeast && late.isLeast);
        const auto ended = timeLeftOf(twiceAsFast(), 3, {{1, 10}, {2, 110}}, 110).value();
        QCOMPARE(ended.seconds, late.seconds);
        QVERIFY(!ended.isLeast);
    }

    void aSlowStepDoesNotUseUpTheTimeOfThoseToCome() {
        const auto left = timeLeftOf({}, 4, {{1, 10}, {2, 30}}, 130).value();
        QCOMPARE(left.seconds, 200.0);
        QVERIFY(left.isLeast);
    }

    void distillationTakesAsLongAsItIsTold() {
        PruneRequest request;
        request.distil.minutes = 2;
        QCOMPARE(timeLeftOf(request, 3, {{1, 10}, {2, 30}}, 30).value().seconds, 140.0);
        QCOMPARE(timeLeftOf(request, 3, {{1, 10}, {2, 30}, {3, 50}}, 80).value().seconds, 90.0);
    }
};

REGISTER_SUITE(PruningClockTest);

} // namespace headscope::test

#include "pruningclocktest.moc"
