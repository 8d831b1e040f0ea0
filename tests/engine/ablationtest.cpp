#include "engine/analyses/attention/inspectionjob.h"
#include "engine/probe/referencejob.h"
#include "engine/probe/scorejob.h"
#include "engine/probe/trialsjob.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/fixture.h"
#include "tests/support/probes.h"
#include "tests/support/suite.h"

#include <future>

namespace headscope::test {
namespace {

/// A fixture, open in a session of its own.
struct Bench : BlockingSession {
    explicit Bench(const QString& family, Pace pace = Pace::Throughput)
        : BlockingSession(pace), fixture(family), workspace(open(fixture.request)) {}

    HeadMask mask(const std::string& off, AblationKind kind = AblationKind::Zero, int examples = 8) {
        auto result = maskOf(workspace, fixture.heads(off));
        result.setAblation(collect<Ablation>(createReferenceJob, workspace, AblationRequest{kind, examples}).back());
        return result;
    }
    Evaluation measure(const HeadMask& mask, const WorkspaceHandle& data = {}, const std::vector<Slice>& slices = {}) {
        return collect<Evaluation>(createEvaluationJob, data ? data : workspace,
                                   EvaluationRequest{mask, {}, fixture.decoding, slices})
            .back();
    }
    WorkspaceHandle openData(const DataOptions& data) {
        return collect<WorkspaceHandle>(&Session::openData, workspace, DataRequest{data, fixture.request.prefix})
            .back();
    }
    TrialsRequest sweep() const {
        TrialsRequest request{
            .name = "sweep", .metrics = infoOf(workspace).usualMetrics(), .decoding = fixture.decoding};
        for (const auto head : infoOf(workspace).layout.heads())
            if (head.index == 1)
                request.masks.push_back(maskWithout(head));
        return request;
    }
    std::vector<Trial> run(const TrialsRequest& request) { return collect<Trial>(createTrialsJob, workspace, request); }

    Fixture fixture;
    WorkspaceHandle workspace;
};

double lossOf(const Evaluation& evaluation) {
    return evaluation.estimates.back().value;
}

} // namespace

class AblationTest : public QObject {
    Q_OBJECT

private slots:
    void replacementsDoNotDependOnBatchesOrCaches_data() { Fixture::addOneOfEachShape(); }
    void replacementsDoNotDependOnBatchesOrCaches() {
        QFETCH(const QString, family);
        Bench shared(family, Pace::Interactive);
        std::set<double> losses{lossOf(shared.measure(shared.mask("*.1.1,enc.0.2")))};
        for (const auto& [kind, size] :
             {std::pair(AblationKind::Mean, 8), {AblationKind::Mean, 3}, {AblationKind::Resample, 8}}) {
            Bench fresh(family);
            const auto expected = fresh.measure(fresh.mask("*.1.1,enc.0.2", kind, size));
            const auto actual = shared.measure(shared.mask("*.1.1,enc.0.2", kind, size));
            VERIFY_CLOSE(lossOf(actual), lossOf(expected), 1e-4);
            QCOMPARE(actual.outputs, expected.outputs);
            losses.insert(lossOf(actual));
        }
        QCOMPARE(losses.size(), 4U);
    }

    void anExampleDrawsTheSameInAnotherSetAndWhenInspected() {
        Bench bench("t5");
        const auto mask = bench.mask("enc.0.*,cross.1.*", AblationKind::Resample);
        auto outputs = bench.measure(mask).outputs;
        QVERIFY(outputs != bench.measure(bench.mask("enc.0.*,cross.1.*")).outputs);
        outputs.resize(5);
        QCOMPARE(bench.measure(mask, bench.openData({.path = bench.fixture.request.data.path, .limit = 5})).outputs,
                 outputs);
        for (std::size_t index = 0; index < outputs.size(); ++index) {
            const InspectionRequest request{
                infoOf(bench.workspace).examples[index].text, {}, mask, bench.fixture.decoding};
            QCOMPARE(bench.collect<Inspection>(createInspectionJob, bench.workspace, request).back().after.text,
                     outputs[index]);
        }
    }

    void theReferenceSetIsNamedAndFollowsTheSeed() {
        Bench bench("bert");
        const auto first = bench.mask("enc.1.*", AblationKind::Mean);
        QCOMPARE(first.ablation().description(), "mean (8 examples of bert.tsv, seed 0)");
        const double loss = lossOf(bench.measure(first));
        VERIFY_CLOSE(lossOf(bench.measure(bench.mask("enc.1.*", AblationKind::Mean))), loss, 1e-6);
        bench.fixture.request.seed = 1;
        bench.workspace = bench.open(bench.fixture.request);
        QVERIFY(std::abs(lossOf(bench.measure(bench.mask("enc.1.*", AblationKind::Mean))) - loss) > 1e-4);
        VERIFY_CONTAINS(refusalOf([&] { bench.measure(first); }), "No reference set for mean ablation");
    }

    void aTranslatorWithoutReferencesServesAsReferenceSet() {
        Bench bench("marian");
        const auto zeroed = bench.measure(bench.mask("cross.0.*"));
        const auto answered = bench.workspace;
        bench.workspace = bench.openData({.path = bench.fixture.request.data.path, .ignoresAnswers = true});
        QVERIFY(lossOf(bench.measure(bench.mask("cross.0.*", AblationKind::Mean), answered)) != lossOf(zeroed));
    }

    void whatCannotBeReplacedIsRefused() {
        Bench bench("gpt2");
        VERIFY_CONTAINS(refusalOf([&] { bench.measure(bench.mask("enc.0.0", AblationKind::Resample, 1)); }),
                        "only the text that is being scored");
        VERIFY_CONTAINS(refusalOf([&] { bench.measure(bench.mask("enc.0.0", AblationKind::Patch)); }),
                        "corrupted prompt");
    }

    void anExportHoldsMeansOrSaysWhyNot() {
        const Scratch scratch;
        const auto exportAs = [&scratch](Bench& bench, const HeadMask& mask) {
            bench.collect<ExportReport>(&Session::exportCheckpoint, bench.workspace,
                                        ExportRequest{mask, scratch.path("out")});
        };
        Bench biased("bart"), unbiased("t5");
        VERIFY_CONTAINS(refusalOf([&] { exportAs(unbiased, unbiased.mask("enc.0.0", AblationKind::Mean)); }),
                        "no output bias");
        VERIFY_CONTAINS(refusalOf([&] { exportAs(biased, biased.mask("enc.0.0", AblationKind::Resample)); }),
                        "cannot hold resample");
        QVERIFY(!fs::exists(scratch.path("out")));
        const auto mask = biased.mask("enc.0.1,cross.1.*,dec.0.0", AblationKind::Mean);
        exportAs(biased, mask);
        biased.fixture.request.model = scratch.path("out");
        VERIFY_CLOSE(lossOf(biased.measure({}, biased.open(biased.fixture.request))), lossOf(biased.measure(mask)),
                     1e-4);
    }

    void eachTrialEqualsItsOwnEvaluation_data() { Fixture::addOneOfEachShape(); }
    void eachTrialEqualsItsOwnEvaluation() {
        QFETCH(const QString, family);
        Bench bench(family, Pace::Interactive), fresh(family);
        fresh.fixture.request.cacheBytes = 0;
        fresh.workspace = fresh.open(fresh.fixture.request);
        const auto trials = bench.run(bench.sweep());
        QCOMPARE(trials.size(), bench.sweep().masks.size());
        for (const auto& [index, evaluation] : trials) {
            const auto expected = fresh.measure(bench.sweep().masks.at(index));
            QCOMPARE(evaluation.changedOutputs, expected.changedOutputs);
            for (std::size_t metric = 0; metric < expected.estimates.size(); ++metric)
                VERIFY_CLOSE(evaluation.estimates.at(metric).value / (expected.estimates[metric].value + 1),
                             expected.estimates[metric].value / (expected.estimates[metric].value + 1), 1e-5);
        }
    }

    void aCancelledSweepResumesAndAnswersLaterClicks() {
        Bench bench("bert"), unbroken("bert");
        auto request = bench.sweep();
        request.metrics.push_back(Metric::Kl);
        std::atomic<bool> hasEnded = false;
        std::promise<Cancellation> started;
        int published = 0;
        const auto stop = [&](const Trial&) {
            if (++published == 1)
                started.get_future().get().cancel();
        };
        started.set_value(bench.session.submit(createTrialsJob, bench.workspace, request,
                                               {.result = stop, .ended = [&](const Ending&) { hasEnded = true; }}));
        waitFor(hasEnded);
        QCOMPARE(published, 1);
        const auto trials = bench.run(request);
        unbroken.run(request);
        const auto layers = encoderLayersComputed(bench.workspace);
        QCOMPARE(layers, encoderLayersComputed(unbroken.workspace));
        QCOMPARE(bench.measure(request.masks.front()).estimates.front().value,
                 trials.front().evaluation.estimates.front().value);
        QCOMPARE(encoderLayersComputed(bench.workspace), layers);
    }

    void aHeadThatChangesNothingHasPOne() {
        const Scratch scratch;
        Bench bench("t5");
        bench.exportTo(bench.workspace, "enc.0.1", scratch.path("out"));
        bench.fixture.request.model = scratch.path("out");
        bench.workspace = bench.open(bench.fixture.request);
        const auto trials = bench.run(bench.sweep());
        QCOMPARE(trials.front().evaluation.estimates.size(), 3U);
        for (const auto& estimate : trials.front().evaluation.estimates)
            QVERIFY(estimate.change() == 0 && estimate.tailPValue == 1.0);
        QVERIFY(trials.back().evaluation.estimates.back().tailPValue.value() < 1);
    }

    void trialsTakeASampleAndAMaskedBaseline() {
        Bench bench("marian", Pace::Interactive);
        const auto base = bench.mask("enc.0.0");
        auto request = bench.sweep();
        request.masks = {bench.mask("enc.0.0,dec.1.1")};
        request.baseline = base;
        request.examples = 10;
        const auto sampled = bench.run(request).back().evaluation;
        QVERIFY(sampled.done == 10 && !sampled.isComplete());
        request.examples = 0;
        const auto whole = bench.run(request).back().evaluation;
        QCOMPARE(whole.estimates.back().baseline, lossOf(bench.measure(base)));
        QVERIFY(lossOf(sampled) != lossOf(whole));
    }

    void theEstimateGrowsWithTheMasks() {
        Bench bench("t5");
        auto request = bench.sweep();
        const auto seconds = [&] {
            return bench.collect<TimeEstimate>(createTrialsTimer, bench.workspace, request).back().seconds;
        };
        const double few = seconds();
        // Each mask three times in its place, so that the same ones are timed.
        for (const auto& mask : std::exchange(request.masks, {}))
            request.masks.insert(request.masks.end(), 3, mask);
        QVERIFY(few > 0);
        VERIFY_CLOSE(seconds(), 3 * few, 1e-9);
    }

    void aSliceGivesWhatItsExamplesGiveAlone_data() { Fixture::addOneOfEachShape(); }
    void aSliceGivesWhatItsExamplesGiveAlone() {
        QFETCH(const QString, family);
        Bench bench(family);
        const auto mask = bench.mask("enc.0.1");
        const Slice slice{"first", {0, 1, 2, 3, 4}};
        const auto alone = bench.openData({.path = bench.fixture.request.data.path, .limit = 5});
        const auto figures = bench.measure(mask, {}, {slice}).slices.at(0);
        QCOMPARE(figures.examples, 5);
        VERIFY_CLOSE(figures.estimates.back().value, lossOf(bench.measure(mask, alone)), 1e-4);
        const auto sliced =
            bench.collect<ScoreMap>(createScoreJob, bench.workspace, ScoreRequest{.slice = slice}).back();
        const auto expected = bench.score(alone, ScoreKind::Importance, "");
        QCOMPARE(sliced.slice, "first");
        for (const auto& [head, value] : expected.scaled.values())
            VERIFY_CLOSE(sliced.scaled.at(head).value(), value, 1e-4);
    }

    void aSecondSetHasItsOwnPrefixAndDoesNotCancelTheFirst() {
        Bench bench("t5");
        auto other = bench.fixture.request;
        other.prefix = "the ";
        const auto second =
            bench.collect<WorkspaceHandle>(&Session::openData, bench.workspace, DataRequest{other.data, other.prefix})
                .back();
        std::promise<Ending::Status> ending;
        bench.session.submit(createEvaluationJob, bench.workspace, {},
                             {.ended = [&](const Ending& how) { ending.set_value(how.status); }});
        const double loss = lossOf(bench.measure({}, second));
        QVERIFY(ending.get_future().get() == Ending::Status::Done);
        VERIFY_CLOSE(loss, lossOf(bench.measure({}, bench.open(other))), 1e-6);
        QVERIFY(std::abs(loss - lossOf(bench.measure({}))) > 1e-3);
    }
};

REGISTER_SUITE(AblationTest);

} // namespace headscope::test

#include "ablationtest.moc"
