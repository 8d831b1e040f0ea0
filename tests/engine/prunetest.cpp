#include "engine/analyses/prune/prunejob.h"
#include "engine/probe/scorejob.h"
#include "engine/prune/prunerequest.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/fixture.h"
#include "tests/support/pruneprobes.h"
#include "tests/support/suite.h"

#include <thread>

namespace headscope::test {
namespace {

using Curve = std::vector<PrunePoint>;

/// A fixture, open in a session of its own, with two sets that share no example.
struct PruningBench : BlockingSession {
    explicit PruningBench(const QString& family, Pace pace = Pace::Throughput)
        : BlockingSession(pace), fixture(family), whole(open(fixture.request)), layout(infoOf(whole).layout) {
        divide();
    }

    void divide() {
        const int examples = static_cast<int>(infoOf(whole).examples.size());
        calibration = partOf(whole, 0, examples - examples / 4);
        heldOut = partOf(whole, examples - examples / 4, examples / 4);
    }
    Curve prune(PruneRequest request, const WorkspaceHandle& data = {}) {
        if (!data)
            request.evaluation = heldOut;
        if (request.metrics.empty())
            request.metrics = {Metric::Kl};
        request.decoding = fixture.decoding;
        Curve curve;
        for (auto& update : collect<PruneUpdate>(createPruneJob, data ? data : calibration, request)) {
            split = update.split;
            if (update.point)
                curve.push_back(std::move(*update.point));
        }
        return curve;
    }
    double divergence(const HeadMask& mask, const WorkspaceHandle& data = {}) {
        return collect<Evaluation>(createEvaluationJob, data ? data : heldOut,
                                   EvaluationRequest{mask, {Metric::Kl}, fixture.decoding})
            .back()
            .estimates.front()
            .value;
    }
    /// `mask` with the least important of the others off too.
    HeadMask lessImportantOff(HeadMask mask, int count, const HeadMask& scoredUnder) {
        const auto scores =
            collect<ScoreMap>(createScoreJob, calibration, ScoreRequest{ScoreKind::Importance, scoredUnder})
                .back()
                .scaled;
        auto heads = layout.heads();
        std::ranges::stable_sort(heads, {}, [&scores](HeadId head) { return scores.at(head).value_or(0); });
        for (auto head = heads.begin(); mask.count() < count; ++head)
            mask.setOff(*head);
        return mask;
    }
    std::set<HeadId> heads(const std::string& names) const { return maskOf(whole, fixture.heads(names)).offHeads(); }

    Fixture fixture;
    WorkspaceHandle whole;
    HeadLayout layout;
    WorkspaceHandle calibration;
    WorkspaceHandle heldOut;
    DataSplit split;
};

double valueOf(const PrunePoint& point) {
    return point.evaluation.estimates.front().value;
}

HeadLayout layoutOf(int layers, int heads) {
    HeadLayout layout;
    for (int layer = 0; layer < layers; ++layer)
        layout.addLayer({AttentionKind::Encoder, layer}, heads);
    return layout;
}

} // namespace

class PruneTest : public QObject {
    Q_OBJECT

private slots:
    void countsAreThePapersTenthsRoundedUp() {
        QCOMPARE(plannedCounts({.share = 0.9}, layoutOf(6, 12)), (std::vector{8, 15, 22, 29, 36, 44, 51, 58, 65}));
        QCOMPARE(plannedCounts({.share = 0.3}, layoutOf(1, 10)), (std::vector{1, 2, 3}));
        QCOMPARE(plannedCounts({.share = 0.25}, layoutOf(2, 10)), (std::vector{2, 4, 5}));
        QCOMPARE(plannedCounts({.step = 1e-12}, layoutOf(1, 3)), (std::vector{1, 2, 3}));
    }

    void aBudgetThatCannotBeMetIsRefused() {
        const auto layout = layoutOf(1, 4);
        const auto refusal = [&layout](const PruneRequest& request) {
            return refusalOf([&] { plannedCounts(request, layout); });
        };
        const std::set<HeadId> two{{{}, 0}, {{}, 1}};
        VERIFY_CONTAINS(refusal({.locked = two, .share = 0.75}), "only 2 can go");
        VERIFY_CONTAINS(refusal({.share = 0}), "no head to remove");
        VERIFY_CONTAINS(refusal({.kinds = {AttentionKind::Cross}}), "kind 'cross'");
        VERIFY_CONTAINS(refusal({.locked = two, .off = two}), "both off and locked");
        VERIFY_CONTAINS(refusal({.maxDrop = -1}), "zero or more");
        QCOMPARE(plannedCounts({.locked = two}, layout).back(), 2);
    }

    void michelRanksOnceAndIterativeAfterEveryStep() {
        PruningBench bench("marian");
        const auto once = bench.prune({.method = PruneMethod::Michel, .share = 0.75, .step = 0.25});
        const auto again = bench.prune({.method = PruneMethod::Iterative, .share = 0.75, .step = 0.25});
        QCOMPARE(once.size(), 4U);
        QVERIFY(once.front().mask().isEmpty());
        for (std::size_t step = 1; step < once.size(); ++step) {
            const int count = once[step].mask().count();
            QVERIFY(once[step].mask() == bench.lessImportantOff({}, count, {}));
            const auto& before = again[step - 1].mask();
            QVERIFY(again[step].mask() == bench.lessImportantOff(before, count, before));
        }
        QVERIFY(once.back().mask() != again.back().mask());
    }

    void randomMasksGrowAndRepeatWithTheSeed() {
        PruningBench bench("bert");
        const PruneRequest request{.method = PruneMethod::Random, .share = 0.5, .step = 0.25, .seeds = 4};
        const auto curve = bench.prune(request);
        QVERIFY(std::ranges::includes(curve[2].mask().offHeads(), curve[1].mask().offHeads()));
        const auto& draws = curve.back().overSeeds.front();
        QCOMPARE(draws.masks, 4);
        QVERIFY(draws.lowest < draws.mean && draws.mean < draws.highest);
        QVERIFY(bench.prune(request).back().mask() == curve.back().mask());
        bench.fixture.request.seed = 1;
        QVERIFY(bench.prune(request, bench.open(bench.fixture.request)).back().mask() != curve.back().mask());
    }

    void everyMethodKeepsToKindsLocksAndHeadsThatAreOff() {
        PruningBench bench("t5");
        for (const auto method : pruneMethods) {
            const auto curve = bench.prune({.method = method,
                                            .kinds = {AttentionKind::Cross},
                                            .locked = bench.heads("cross.0.1,cross.1.3"),
                                            .off = bench.heads("enc.1.2"),
                                            .step = 0.5,
                                            .seeds = 2});
            QCOMPARE(curve[1].mask().spelling(bench.layout), "enc.1.2");
            QCOMPARE(curve.back().mask().spelling(bench.layout),
                     "enc.1.2,cross.0.0,cross.0.2,cross.0.3,cross.1.0,cross.1.1,cross.1.2");
        }
    }

    void refittingBringsUnseenTextCloserToTheOriginal_data() { Fixture::addFamiliesAndAdapters(); }
    void refittingBringsUnseenTextCloserToTheOriginal() {
        QFETCH(QString, family);
        PruningBench bench(family);
        const auto result = bench.prune({.share = 0.5, .step = 0.25}).back();
        QVERIFY(result.mask().weights());
        const double unfitted = bench.divergence(result.mask().withOriginalWeights());
        QVERIFY2(valueOf(result) < unfitted, qPrintable(QString("%1, %2 without").arg(valueOf(result)).arg(unfitted)));
        // Caches must not take one set of weights for the other.
        bench.divide();
        VERIFY_CLOSE(bench.divergence(result.mask()), valueOf(result), 1e-5);
        QCOMPARE(bench.divergence({}), 0.0);
    }

    void cachedStreamsOfOtherWeightsAreNotReused() {
        PruningBench bench("marian");
        const auto mask = bench.prune({.off = bench.heads("enc.0.0,cross.0.1"), .share = 0}).back().mask();
        bench.divergence(mask.withOriginalWeights(), bench.whole);
        const auto uncached = partOf(bench.whole, 0, static_cast<int>(infoOf(bench.whole).examples.size()));
        VERIFY_CLOSE(bench.divergence(mask, bench.whole), bench.divergence(mask, uncached), 1e-6);
    }

    void aHeadThatAnotherCanStandInForGoesFirstAndCostsNothing() {
        PruningBench bench("bert");
        const HeadId head{{AttentionKind::Encoder, 0}, 1}, twin{head.layer, 3};
        bench.whole = withTwinHeads(bench.whole, head, twin);
        bench.divide();
        const auto curve = bench.prune({.share = 2.0 / 12, .step = 2.0 / 12});
        const auto& mask = curve.back().mask();
        // Once one is gone, the other is needed.
        QVERIFY(mask.isOff(head) != mask.isOff(twin));
        const auto alone = bench.prune({.off = {twin}, .share = 0}).back();
        QVERIFY(valueOf(alone) < 1e-3 * bench.divergence(alone.mask().withOriginalWeights()));
    }

    void costsEqualThoseOfSolvingAgainForEachHead() {
        QVERIFY(largestRelativeCostError(false) < 0.05);
        QVERIFY(largestRelativeCostError(true) < 0.05);
    }

    void fewerRowsThanFeaturesDoNotMakeAHeadLookFree() {
        VERIFY_CLOSE(costOfUnrelatedHead(4000), 1, 0.15);
        const double fromFew = costOfUnrelatedHead(40);
        QVERIFY2(fromFew > 0.5 && fromFew < 3, qPrintable(QString::number(fromFew)));
    }

    void calibrationHalvesItsBatchesWhenMemoryRunsOut() {
        const PruningBench bench("bert");
        const auto whole = batchAfterRunningOutOfMemory(bench.whole, 0);
        QVERIFY(batchAfterRunningOutOfMemory(bench.whole, 5) < whole);
    }

    void aModelWhoseEncoderNoLongerCountsIsPrunedFurther() {
        PruningBench bench("marian");
        const Scratch scratch;
        bench.collect<ExportReport>(&Session::exportCheckpoint, bench.whole,
                                    ExportRequest{.mask = maskOf(bench.whole, "cross.*.*"),
                                                  .folder = scratch.path("out"),
                                                  .format = ExportFormat::Compact});
        bench.fixture.request.model = scratch.path("out");
        const auto data = bench.open(bench.fixture.request);
        for (const auto method : {PruneMethod::Refit, PruneMethod::Michel}) {
            const auto mask = bench.prune({.method = method, .share = 0.25, .step = 1}, data).back().mask();
            QVERIFY(mask.count() > 0);
            for (const auto head : mask.offHeads())
                QVERIFY(head.layer.kind == AttentionKind::Encoder);
        }
    }

    void probesMeasureTheDivergenceThatAChangeCauses() {
        const PruningBench translator("marian"), classifier("bert");
        VERIFY_CLOSE(fisherOverCurvature(translator.whole, {{AttentionKind::Cross, 1}, 2}), 1, 0.15);
        VERIFY_CLOSE(fisherOverCurvature(classifier.whole, {{AttentionKind::Encoder, 1}, 2}), 1, 0.15);
    }

    void weightsDependOnTheMaskAloneAndNotOnThePace() {
        PruningBench bench("gpt2"), interactive("gpt2", Pace::Interactive);
        const auto reached = bench.prune({.share = 0.5, .step = 0.25}, bench.whole).back();
        const auto given = interactive.prune({.off = reached.mask().offHeads(), .share = 0}, interactive.whole).back();
        VERIFY_CLOSE(valueOf(given), valueOf(reached), 1e-3 * valueOf(reached));
    }

    void everyHeadCanGo_data() { Fixture::addOneOfEachShape(); }
    void everyHeadCanGo() {
        QFETCH(QString, family);
        PruningBench bench(family);
        const auto result = bench.prune({.step = 0.5}).back();
        QCOMPARE(result.mask().count(), std::ssize(bench.layout.heads()));
        QVERIFY(std::isfinite(valueOf(result)));
    }

    void dataWithoutAnswersServes_data() { Fixture::addOneOfEachShape(); }
    void dataWithoutAnswersServes() {
        QFETCH(QString, family);
        PruningBench bench(family);
        bench.fixture.request.data.ignoresAnswers = true;
        const auto data = bench.open(bench.fixture.request);
        for (const auto method : {PruneMethod::Refit, PruneMethod::Michel})
            QVERIFY(valueOf(bench.prune({.method = method, .share = 0.25, .step = 1}, data).back()) > 0);
    }

    void headsThatAnExportSilencedGoFirstAndStaySilent() {
        PruningBench bench("bert");
        const Scratch scratch;
        bench.exportTo(bench.whole, "enc.0.2,enc.1.*", scratch.path("out"));
        bench.fixture.request.model = scratch.path("out");
        const auto data = bench.open(bench.fixture.request);
        const auto curve = bench.prune({.share = 0.5, .step = 5.0 / 12}, data);
        QCOMPARE(curve[1].mask().spelling(bench.layout), "enc.0.2,enc.1.*");
        QCOMPARE(valueOf(curve[1]), 0.0);
        const auto refitted = bench.prune({.off = bench.heads("enc.0.0"), .share = 0}, data).back().mask();
        auto alsoSilent = maskOf(data, "enc.0.0,enc.0.2,enc.1.*");
        alsoSilent.setWeights(*refitted.weights());
        VERIFY_CLOSE(bench.divergence(alsoSilent, data), bench.divergence(refitted, data), 1e-7);
    }

    void theLargestDropHoldsOnTheSelectionExamples() {
        PruningBench bench("marian");
        PruneRequest request{.method = PruneMethod::Michel, .maxDrop = 1e9, .step = 0.25};
        const auto whole = bench.prune(request);
        // The estimate being within the budget is not enough.
        request.maxDrop = whole[2].selection->change() + 1e-6;
        QVERIFY(bench.prune(request).back().mask().count() < whole[2].mask().count());
        int reached = 0;
        bool hasLookedInsideAStep = false;
        for (int rung = 0; rung < 8; ++rung) {
            request.maxDrop = whole.back().selection->change() * std::pow(1.4, rung - 5);
            const auto last = bench.prune(request).back();
            QVERIFY(last.selection->change() < *request.maxDrop && last.mask().count() >= reached);
            reached = last.mask().count();
            hasLookedInsideAStep = hasLookedInsideAStep || reached % whole[1].mask().count() != 0;
        }
        QVERIFY(hasLookedInsideAStep);
        request.maxDrop = 0;
        QVERIFY(bench.prune(request).back().mask().isEmpty());
        request.off = bench.heads("enc.0.*");
        VERIFY_CONTAINS(refusalOf([&] { bench.prune(request); }), "by themselves");
    }

    void oneFileIsSplitAndRepeatedRowsServeOnce() {
        PruningBench bench("bert");
        bench.prune({.share = 0.1, .maxDrop = 1}, bench.whole);
        QVERIFY(bench.split.isOneFile);
        QCOMPARE((std::array{bench.split.calibration, bench.split.selection, bench.split.reporting}),
                 (std::array{8, 16, 24}));
        VERIFY_CONTAINS(QString::fromStdString(bench.split.description), "bert.tsv is split");
        VERIFY_CONTAINS(QString::fromStdString(bench.split.forecast), "The 16 examples that decide");

        bench.prune({.share = 0.1, .evaluation = bench.heldOut}, bench.whole);
        QCOMPARE((std::array{bench.split.calibration, bench.split.reporting}), (std::array{36, 12}));
        VERIFY_CONTAINS(QString::fromStdString(bench.split.description), "Repeated texts (12) are left out");
        VERIFY_CONTAINS(refusalOf([&] { bench.prune({.share = 0.1, .evaluation = bench.whole}, bench.heldOut); }),
                        "no example to calibrate on");
    }

    void changingAMaskReturnsToTheOriginalWeights() {
        PruningBench bench("bert");
        const auto refitted = bench.prune({.off = bench.heads("enc.0.0"), .share = 0}).back().mask();
        auto mask = refitted;
        mask.setOff(*mask.offHeads().begin());
        QVERIFY(mask.weights());
        mask.toggle({{{AttentionKind::Encoder, 1}, 1}});
        QVERIFY(!mask.weights());
        const auto other = bench.open(bench.fixture.request);
        VERIFY_CONTAINS(refusalOf([&] { bench.divergence(refitted, other); }), "another model");
    }

    void pruningCanBeCancelledAtAnyStep() {
        PruningBench bench("marian", Pace::Interactive);
        bench.prune({.share = 0.25, .step = 1});
        const auto steps = std::ssize(bench.progress);
        for (std::int64_t last = 1; last < steps; last += 1 + steps / 12) {
            std::atomic<bool> hasEnded = false, mayGoOn = false;
            std::int64_t seen = 0;
            Ending ending;
            Cancellation cancellation;
            const auto cancel = [&](const Progress&) {
                if (++seen != last)
                    return;
                while (!mayGoOn)
                    std::this_thread::yield();
                cancellation.cancel();
            };
            cancellation = bench.session.submit(createPruneJob, bench.calibration,
                                                {.share = 0.25, .step = 1, .evaluation = bench.heldOut},
                                                {.progress = cancel, .ended = [&](const Ending& how) {
                                                     ending = how;
                                                     hasEnded = true;
                                                 }});
            mayGoOn = true;
            waitFor(hasEnded);
            QCOMPARE(ending.status, Ending::Status::Cancelled);
        }
    }
};

REGISTER_SUITE(PruneTest);

} // namespace headscope::test

#include "prunetest.moc"
