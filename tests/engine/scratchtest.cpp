#include "engine/analyses/dynamics/dynamicsjob.h"
#include "engine/analyses/prune/prunejob.h"
#include "tests/support/suite.h"
#include "tests/support/trainingbench.h"

namespace headscope::test {

/// Training from scratch, and the dynamics of such a run.
class ScratchTest : public QObject {
    Q_OBJECT

    ScratchUpdate train(const ScratchRequest& request) {
        return m_session.collect<ScratchUpdate>(&Session::trainFromScratch, request).back();
    }
    DynamicsRequest dynamicsOf(const fs::path& run) const {
        return {.run = run,
                .open = {.data = {.path = m_scratch.write("dev.tsv", toyTranslations(60, 2))}},
                .evaluation = {{.path = m_scratch.write("test.tsv", toyTranslations(40, 3))}},
                .pruning = {.share = 0.75, .step = 0.25, .decoding = {.maxNewTokens = 16}}};
    }
    std::vector<CheckpointCurve> trace(const DynamicsRequest& request) {
        return m_session.collect<CheckpointCurve>(createDynamicsJob, Pace::Throughput, request);
    }

    Scratch m_scratch;
    BlockingSession m_session;
    ScratchUpdate m_trained;

private slots:
    void initTestCase() { m_trained = train(toyRun(m_scratch, "run", 300)); }

    void aTinyModelLearnsToTranslateUnseenSentences() {
        QCOMPARE(m_trained.checkpoint, m_scratch.path("run/checkpoint-300"));
        QCOMPARE(fs::canonical(m_scratch.path("run/last")), fs::canonical(m_trained.checkpoint));
        QCOMPARE(m_trained.evaluation->total, 100);
        QCOMPARE(m_trained.history.metric, Metric::Bleu);
        QVERIFY(m_trained.history.points.back().heldOut > 80);
        const auto workspace = m_session.open({.model = m_trained.checkpoint, .data = dynamicsOf({}).evaluation.data});
        QVERIFY(m_session.evaluate(workspace, "").estimates.front().value > 80);
    }

    void headCountsGiveACompactModelOfThatLayout() {
        auto request = toyRun(m_scratch, "narrow", 5);
        request.shape.headCounts = {{AttentionKind::Encoder, {0}}, {AttentionKind::Decoder, {3}}};
        const auto result = train(request);
        const auto workspace = m_session.open({.model = result.checkpoint});
        QCOMPARE(spell(keptCounts(infoOf(workspace).layout, {})), "enc=0 dec=3 cross=4");
        // A head has four matrices of 32 by 8, and three biases.
        QCOMPARE(m_trained.parameters - result.parameters, 5 * (4 * 32 * 8 + 3 * 8));
    }

    void aRunThatIsExtendedEqualsOneThatWasLongFromTheStart() {
        train(toyRun(m_scratch, "extended", 170));
        auto request = toyRun(m_scratch, "extended", 300);
        request.training.resumes = true;
        QVERIFY(filesOf(train(request).checkpoint) == filesOf(m_trained.checkpoint));
    }

    void modelsWithoutTheirStateAreNotTrainedOver() {
        auto request = toyRun(m_scratch, "stateless", 3);
        const auto model = train(request).checkpoint;
        fs::remove(request.training.folder / "train.state");
        request.training.resumes = true;
        VERIFY_CONTAINS(refusalOf([&] { train(request); }), "train.state is missing");
        QVERIFY(fs::exists(model / "model.safetensors"));
    }

    void thePresetsHaveTheirSizes() {
        const auto base = withPreset({.shape = {.layers = 2}}, TrainingPreset::Base);
        QCOMPARE(std::tie(base.shape.width, base.shape.feedForwardSize, base.shape.layers, base.shape.heads),
                 std::tuple(512, 2048, 2, 8));
        // Vaswani et al.'s schedule peaks at this.
        VERIFY_CLOSE(*base.training.learningRate, 1 / std::sqrt(512.0 * base.warmUpSteps), 2e-6);
        QCOMPARE(withPreset({.training = {.steps = 5}}, TrainingPreset::Small).training.epochs, 0);
    }

    void whatCannotBeTrainedIsRefusedAndLeavesNoFolder() {
        const auto refusal = [this](const ModelShape& shape) {
            auto request = toyRun(m_scratch, "refused", 5);
            request.shape = shape;
            return refusalOf([&] { train(request); });
        };
        VERIFY_CONTAINS(refusal({.width = 30, .heads = 4}), "must be a multiple");
        VERIFY_CONTAINS(refusal({.headCounts = {{AttentionKind::Cross, {1, 2}}}}), "must be 3 numbers");
        VERIFY_CONTAINS(refusal({.vocabularySize = 8}), "Raise --vocabulary-size");
        VERIFY_CONTAINS(refusal({.width = 65'536, .layers = 256}), "Train a smaller model");
        QVERIFY(!fs::exists(m_scratch.path("refused")));
    }

    void dynamicsRepeatsMichelsCurveAtEachCheckpoint() {
        auto request = dynamicsOf(m_scratch.path("run"));
        request.stride = 8;
        const auto curves = trace(request);
        QVERIFY(curves.size() >= 2);
        QCOMPARE(std::ssize(curves), curves.front().checkpoints);
        QVERIFY(std::ranges::is_sorted(curves, {}, &CheckpointCurve::step));
        QCOMPARE(curves.back().step, 300);
        QCOMPARE(curves.front().title(), concat("epoch ", std::lround(*curves.front().epoch)));

        request.open.model = curves.front().folder;
        const auto data = m_session.open(request.open);
        request.pruning.method = PruneMethod::Michel;
        request.pruning.evaluation =
            m_session.collect<WorkspaceHandle>(&Session::openData, data, request.evaluation).back();
        std::size_t index = 0;
        for (const auto& update : m_session.collect<PruneUpdate>(createPruneJob, data, request.pruning)) {
            if (!update.point)
                continue;
            const auto& traced = curves.front().points.at(index++);
            QCOMPARE(traced.mask, update.point->evaluation.mask);
            QCOMPARE(traced.estimates.front().value, update.point->evaluation.estimates.front().value);
        }
        QCOMPARE(index, 4U);
        const HeadId head{{AttentionKind::Cross, 0}, 0};
        QVERIFY(curves.front().importance.at(head).value() != curves.back().importance.at(head).value());
    }

    void dynamicsTakesCheckpointsInTheOrderOfTheirSteps() {
        const Scratch run;
        VERIFY_CONTAINS(refusalOf([&] { trace(dynamicsOf(run.path())); }), "no trained checkpoint-N folder");
        for (const std::string name : {"checkpoint-1000", "checkpoint-500", "checkpoint-best", "runs"})
            fs::copy(fixtureFolder() / "bert", run.path(name));
        run.write("checkpoint-500/trainer_state.json", R"({"epoch": 1.5, "global_step": 500, "log_history": []})");
        const auto curves = trace({.run = run.path(), .open = {.data = Fixture("bert").request.data}});
        QCOMPARE(curves.size(), 2U);
        QCOMPARE(curves[0].title(), "epoch 1.5");
        QCOMPARE(curves[1].title(), "step 1000");
    }
};

REGISTER_SUITE(ScratchTest);

} // namespace headscope::test

#include "scratchtest.moc"
