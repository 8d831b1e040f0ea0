#include "tests/support/suite.h"
#include "tests/support/trainingbench.h"

#include <cstring>

namespace headscope::test {
namespace {

double lossOf(const GatesUpdate& update) {
    return update.result->evaluation.estimates.front().value;
}

/// The tensors in which an export of the mask differs from one of the same heads with the original weights.
QStringList changedTensors(GatesBench& bench, const HeadMask& mask) {
    const auto before = tensorsIn(bench.write({mask.withOriginalWeights()}).folder);
    QStringList changed;
    for (const auto& [name, values] : tensorsIn(bench.write({mask}).folder))
        if (std::memcmp(values.data(), before.at(name).data(), values.size() * sizeof(float)) != 0)
            changed << QString::fromStdString(name);
    return changed;
}

/// Gives random weights to the cross-attention heads that an export has silenced.
void reviveWithNoise(const fs::path& folder) {
    auto bytes = readFile(folder / TensorStore::singleFileName);
    std::mt19937 random(static_cast<unsigned>(bytes.size()));
    const TensorStore store(folder);
    for (const auto& [name, tensor] : store.tensors()) {
        if (name.find("encoder_attn.") == std::string::npos || !name.ends_with("weight"))
            continue;
        for (auto place = tensor.offset; place < tensor.offset + tensor.bytes; place += sizeof(float)) {
            float value = 0;
            std::memcpy(&value, &bytes[place], sizeof value);
            value = value == 0 ? static_cast<float>(random() % 2001) / 10'000 - 0.1F : value;
            std::memcpy(&bytes[place], &value, sizeof value);
        }
    }
    writeFileAtomically(folder / TensorStore::singleFileName, bytes);
}

} // namespace

class GatesTest : public QObject {
    Q_OBJECT

private slots:
    void everyFamilyTrainsToItsTargetAndExportsWithTheGatesFoldedIn_data() { Fixture::addFamiliesAndAdapters(); }
    void everyFamilyTrainsToItsTargetAndExportsWithTheGatesFoldedIn() {
        ONLY_IN_SECOND_TIER();
        QFETCH(QString, family);
        GatesBench bench(family);
        const auto update = bench.train(bench.request(GateMode::All, {.heads = 5}, 8));
        const auto& mask = update.result->mask();
        QCOMPARE(std::ssize(infoOf(bench.workspace).layout.heads()) - mask.count(), 5);
        QCOMPARE(update.closed, mask.withOriginalWeights());
        QCOMPARE(std::ssize(update.result->closedAt), mask.count());
        const auto logits = firstLogits(bench.workspace, mask);
        QVERIFY(largestDifference(logits, firstLogits(bench.workspace, mask.withOriginalWeights())) > 1e-3);
        for (const auto format : {ExportFormat::Compatible, ExportFormat::Compact}) {
            if (family == "olmo2" && format == ExportFormat::Compact) {
                VERIFY_CONTAINS(refusalOf([&] { bench.write({.mask = mask, .format = format}); }), "span all heads");
                continue;
            }
            const auto reopened = bench.reopen(bench.write({.mask = mask, .format = format}).folder);
            VERIFY_CLOSE(largestDifference(firstLogits(reopened, {}), logits), 0, 1e-4);
        }
    }

    void trainingLowersTheLossAndLeavesTheOpenModelAlone_data() { Fixture::addOneOfEachShape(); }
    void trainingLowersTheLossAndLeavesTheOpenModelAlone() {
        QFETCH(QString, family);
        for (const auto precision : {TrainingPrecision::Fp32, TrainingPrecision::Mixed}) {
            GatesBench bench(family);
            const auto logits = firstLogits(bench.workspace, {});
            auto request = bench.request(GateMode::All, {}, 16);
            request.training.batchTokens = 10'000;
            request.training.dropout = 0;
            request.training.precision = precision;
            request.relativeRate = 0.02;
            const auto update = bench.train(request);
            QVERIFY(update.history.points.back().loss < 0.9 * update.history.points.at(1).loss);
            QCOMPARE(update.result->mask().count(), 0);
            QCOMPARE(firstLogits(bench.workspace, {}), logits);
        }
    }

    void theEncoderModeLeavesAllElseBitIdentical_data() { Fixture::addTranslators(); }
    void theEncoderModeLeavesAllElseBitIdentical() {
        QFETCH(QString, family);
        GatesBench bench(family);
        const auto mask = bench.train(bench.request(GateMode::Encoder, {.heads = 6})).result->mask();
        for (const auto head : mask.offHeads())
            QCOMPARE(head.layer.kind, AttentionKind::Encoder);
        const auto changed = changedTensors(bench, mask);
        QVERIFY(changed.size() >= 16);
        QCOMPARE(changed.filter(QRegularExpression(R"(^(model\.)?encoder\.(?!embed_tokens))")), changed);
    }

    void frozenWeightsChangeOnlyByTheGatesThatAreFoldedIn() {
        GatesBench bench("bert");
        auto request = bench.request(GateMode::Frozen, {.lambda = 100}, 10);
        request.gateLearningRate = 0.2;
        const auto mask = bench.train(request).result->mask();
        QCOMPARE(mask.count(), 0);
        const auto changed = changedTensors(bench, mask);
        QVERIFY(!changed.isEmpty());
        QCOMPARE(changed.filter("attention.output.dense.weight"), changed);
        // Ten steps of 0.2 take the log odds from 3 to about 1.
        const auto name = changed.front().toStdString();
        VERIFY_CLOSE(tensorsIn(bench.write({mask}).folder).at(name).front() /
                         tensorsIn(bench.fixture.request.model).at(name).front(),
                     1.2 / (1 + std::exp(-1)) - 0.1, 0.02);
    }

    void gatesFindPlantedUselessHeads() {
        GatesBench bench("marian");
        auto run = toyRun(bench.scratch, "toy", 300);
        run.shape.headCounts[AttentionKind::Cross] = {2};
        run.open.model = bench.collect<ScratchUpdate>(&Session::trainFromScratch, run).back().checkpoint;
        run.open.model = bench.write({}, bench.open(run.open)).folder;
        reviveWithNoise(run.open.model);
        bench.workspace = bench.open(run.open);
        for (const auto& [mode, target] : {std::pair{GateMode::Frozen, GateTarget{.lambda = 0.02}},
                                           {GateMode::Frozen, {.heads = 2}},
                                           {GateMode::All, {.lambda = 0.02}}}) {
            auto request = bench.request(mode, target, 100);
            request.kinds = {AttentionKind::Cross};
            const auto update = bench.train(request);
            QCOMPARE(update.closed, maskOf(bench.workspace, "cross.0.2,cross.0.3"));
            QVERIFY(update.result->evaluation.estimates.front().change() < 0.05);
            // Before the end, where a target would force them shut.
            for (const auto& [head, step] : update.result->closedAt)
                QVERIFY(step < 60);
        }
    }

    void theControllerComesWithinOneHeadOfItsTargetAndNeverOvershoots() {
        GatesBench bench("marian");
        const auto history = bench.train(bench.request(GateMode::Frozen, {.heads = 5}, 150)).history;
        const auto kept = [](const TrainingPoint& point) {
            return std::reduce(point.headsKept.begin(), point.headsKept.end());
        };
        QCOMPARE(kept(std::ranges::min(history.points, {}, kept)), 5);
        QVERIFY(kept(history.points.at(149)) <= 6);
    }

    void aLargerLambdaKeepsFewerHeads() {
        GatesBench bench("gpt2");
        const auto removed = [&bench](double lambda) {
            return bench.train(bench.request(GateMode::Frozen, {lambda}, 40)).closed.count();
        };
        const int few = removed(1e-4);
        QVERIFY(few < removed(0.3));
        QCOMPARE(removed(100), std::ssize(infoOf(bench.workspace).layout.heads()));
    }

    void lockedHeadsStayAndThoseThatAreOffStayOff() {
        GatesBench bench("t5");
        auto request = bench.request(GateMode::Encoder, {.heads = 3});
        request.locked = bench.mask("enc.1.2,enc.1.3").offHeads();
        request.off = bench.mask("enc.0.0,cross.0.1").offHeads();
        const auto mask = bench.train(request).result->mask();
        const auto kept = keptCounts(infoOf(bench.workspace).layout, mask).at(AttentionKind::Encoder);
        QCOMPARE(std::reduce(kept.begin(), kept.end()), 3);
        for (const auto head : request.locked)
            QVERIFY(!mask.isOff(head));
        for (const auto head : request.off)
            QVERIFY(mask.isOff(head));
    }

    void silencedHeadsStayOffAndALevelThatNeedsThemIsRefusedAtOnce() {
        GatesBench bench("bert");
        const auto silenced = bench.mask("enc.0.*");
        bench.workspace = bench.reopen(bench.write({silenced}).folder);
        auto request = bench.request(GateMode::All, {});
        request.laterTargets = {{.heads = static_cast<int>(infoOf(bench.workspace).layout.heads().size()) - 1}};
        VERIFY_CONTAINS(refusalOf([&] { bench.train(request); }), "Keep from 0 to");
        request.laterTargets.clear();
        QCOMPARE(bench.train(request).closed, silenced);
    }

    void aCompactModelTrainsUnderItsOriginalNames() {
        GatesBench bench("t5");
        const auto gone = bench.awkwardMask();
        bench.workspace = bench.reopen(bench.write({.mask = gone, .format = ExportFormat::Compact}).folder);
        const auto level = *bench.train(bench.request(GateMode::All, {.heads = 1})).result;
        QCOMPARE(level.mask().count(), std::ssize(level.gated) - 1);
        for (const auto head : level.gated)
            QVERIFY(!gone.isOff(head));
    }

    void accumulatedPassesTrainLikeOneBatch() {
        GatesBench bench("t5");
        const auto whole = bench.train(bench.request(GateMode::All, {.heads = 12}));
        auto request = bench.request(GateMode::All, {.heads = 12});
        request.training.microBatchTokens = 30;
        const auto inParts = bench.train(request);
        QCOMPARE(inParts.closed, whole.closed);
        VERIFY_CLOSE(lossOf(inParts), lossOf(whole), 1e-3);
    }

    void aLevelIsComparedWithItsControl() {
        GatesBench bench("marian");
        auto request = bench.request(GateMode::Encoder, {});
        const auto control = bench.train(request);
        request.target.heads = 2;
        request.training.resumes = true;
        request.control = control.result->mask();
        const auto level = bench.train(request);
        VERIFY_CLOSE(level.result->againstControl.front().change(), lossOf(level) - lossOf(control), 1e-6);
        QCOMPARE(level.result->evaluation.estimates.front().baseline,
                 control.result->evaluation.estimates.front().baseline);
    }

    void aCancelledRunResumesToTheSameBytes() {
        GatesBench bench("t5");
        auto request = bench.request(GateMode::All, {.heads = 10}, 40);
        bench.train(request);
        const auto unbroken = readFile(request.training.folder / "keep-10.state");

        request = bench.request(GateMode::All, {.heads = 10}, 40);
        Cancellation cancellation;
        std::atomic<bool> isStarted = false, hasEnded = false;
        const auto cancelMidway = [&](const GatesUpdate& update) {
            isStarted.wait(false);
            if (update.history.step == 13)
                cancellation.cancel();
        };
        cancellation =
            bench.session.submit(createGatesJob, bench.workspace, request,
                                 {cancelMidway, [](const Progress&) {}, [&](const Ending&) { hasEnded = true; }});
        isStarted = true;
        isStarted.notify_all();
        waitFor(hasEnded);
        VERIFY_CONTAINS(refusalOf([&] { bench.train(request); }), "holds a run already");
        request.training.resumes = true;
        QCOMPARE(bench.train(request).notes, std::vector<std::string>{"Resumed at step 13 of 40."});
        QVERIFY(readFile(request.training.folder / "keep-10.state") == unbroken);
    }

    void aRunIsNotResumedWithOtherSettingsOrFromADamagedFile() {
        GatesBench bench("bert");
        auto request = bench.request(GateMode::Frozen, {.heads = 4});
        bench.train(request);
        request.training.resumes = true;
        const auto files = filesOf(request.training.folder);
        auto other = request;
        other.training.batchTokens = 100;
        VERIFY_CONTAINS(refusalOf([&] { bench.train(other); }), "--batch-tokens 200, not 100");
        other = request;
        other.heldOutExamples = 9;
        VERIFY_CONTAINS(refusalOf([&] { bench.train(other); }), "other training examples");
        {
            File lock(request.training.folder / ".lock", File::Mode::Append);
            QVERIFY(lock.tryLock());
            VERIFY_CONTAINS(refusalOf([&] { bench.train(request); }), "Another process is training");
        }
        QVERIFY(filesOf(request.training.folder) == files);

        const auto state = request.training.folder / "keep-4.state";
        const auto newer = replaceAll(files.at("keep-4.state"), R"("version":2)", R"("version":3)");
        writeFileAtomically(state, newer);
        VERIFY_CONTAINS(refusalOf([&] { bench.train(request); }), "do not match its checksum");
        writeFileAtomically(state, replaceAll(newer, "sha256", "sha257"));
        VERIFY_CONTAINS(refusalOf([&] { bench.train(request); }), "newer than this Headscope");
        writeFileAtomically(state, files.at("keep-4.state").substr(0, 1000));
        VERIFY_CONTAINS(refusalOf([&] { bench.train(request); }), "keep-4.state");
    }

    void whatCannotBeTrainedIsRefusedAndLeavesNoFolder() {
        GatesBench bench("gpt2");
        const auto refusal = [&bench](GateMode mode, GateTarget target) {
            return refusalOf([&] { bench.train(bench.request(mode, target)); });
        };
        VERIFY_CONTAINS(refusal(GateMode::Encoder, {.heads = 2}), "has no encoder");
        VERIFY_CONTAINS(refusal(GateMode::All, {.heads = 1000}), "Keep from 0 to");
        VERIFY_CONTAINS(refusal(GateMode::All, {.lambda = -1}), "above zero");
        VERIFY_CONTAINS(refusal(GateMode::Frozen, {}), "none to train");
        QVERIFY(fs::is_empty(bench.scratch.path()));
    }
};

REGISTER_SUITE(GatesTest);

} // namespace headscope::test

#include "gatestest.moc"
