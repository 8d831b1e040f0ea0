#include "engine/model/runtime/threads.h"
#include "engine/task/evaluationjob.h"
#include "tests/support/fixture.h"
#include "tests/support/memoryprobes.h"
#include "tests/support/probes.h"
#include "tests/support/suite.h"

#include <QDeadlineTimer>
#include <QThread>
#include <thread>

namespace headscope::test {
namespace {

void verifySame(const Evaluation& actual, const Evaluation& expected) {
    QCOMPARE(actual.outputs, expected.outputs);
    for (std::size_t index = 0; index < expected.estimates.size(); ++index)
        VERIFY_CLOSE(actual.estimates.at(index).value, expected.estimates[index].value, 1e-5);
}

Evaluation evaluateCold(Fixture fixture, const std::string& off) {
    fixture.request.cacheBytes = 0;
    BlockingSession session;
    return session.evaluate(session.open(fixture.request), off, fixture.decoding);
}

} // namespace

class FastPathTest : public QObject {
    Q_OBJECT

private slots:
    void cachedEqualsCold_data() { Fixture::addOneOfEachShape(); }
    void cachedEqualsCold() {
        QFETCH(const QString, family);
        Fixture fixture(family);
        for (const std::int64_t budget : {50'000, 50'000'000}) {
            fixture.request.cacheBytes = budget;
            BlockingSession session(Pace::Interactive);
            const auto workspace = session.open(fixture.request);
            for (const char* names :
                 {"enc.1.0", "enc.1.0,enc.0.2", "enc.0.2,enc.1.1", "enc.0.2,*.1.2", "enc.1.0", ""}) {
                const auto off = fixture.heads(names);
                verifySame(session.evaluate(workspace, off, fixture.decoding), evaluateCold(fixture, off));
                QVERIFY(cachedBytes(workspace) > 0 && cachedBytes(workspace) <= budget);
            }
        }
    }

    void aMaskWithoutSuccessorsCachesOnlyWhereItParts() {
        const Fixture fixture("llama");
        BlockingSession session;
        const auto workspace = session.open(fixture.request), other = session.open(fixture.request);
        const EvaluationRequest request{.mask = maskOf(workspace, "dec.2.0"), .isOnlyMask = true};
        verifySame(session.collect<Evaluation>(createEvaluationJob, workspace, request).back(),
                   session.evaluate(other, "dec.2.0"));
        QCOMPARE(encoderLayersComputed(workspace), encoderLayersComputed(other));
        QVERIFY(cachedBytes(workspace) < cachedBytes(other) * 2 / 3);
    }

    void threadsStopSpinningOnABusyMachineAndFiguresStay() {
        if (QThread::idealThreadCount() < 2)
            QSKIP("One thread waits for no other.");
        const Fixture fixture("llama");
        const auto quiet = evaluateCold(fixture, "dec.1.0");
        std::vector<std::jthread> others(QThread::idealThreadCount());
        for (auto& other : others)
            other = std::jthread([](const std::stop_token& stop) {
                while (!stop.stop_requested()) {
                }
            });
        std::atomic<bool> wasSharing = false;
        const std::jthread watcher([&wasSharing](const std::stop_token& stop) {
            for (; !stop.stop_requested(); QThread::msleep(20))
                wasSharing = wasSharing || isSharingCores();
        });
        auto request = fixture.request;
        request.cacheBytes = 0;
        BlockingSession session;
        for (const QDeadlineTimer deadline(60'000); !wasSharing && !deadline.hasExpired();)
            QCOMPARE(session.evaluate(session.open(request), "dec.1.0").estimates.front().value,
                     quiet.estimates.front().value);
        QVERIFY(wasSharing);
    }

    void recomputesOnlyFromTheChangedLayer() {
        const Fixture fixture("t5");
        BlockingSession session;
        const auto workspace = session.open(fixture.request);
        const auto layersFor = [&](const char* off) {
            const auto before = encoderLayersComputed(workspace);
            session.evaluate(workspace, off, fixture.decoding);
            return encoderLayersComputed(workspace) - before;
        };
        const auto whole = layersFor("");
        QVERIFY(whole >= 3);
        QCOMPARE(layersFor("enc.2.0"), whole / 3);
        QCOMPARE(layersFor("enc.2.0,dec.0.0,cross.1.1"), 0);
        QCOMPARE(layersFor("enc.1.0"), whole * 2 / 3);
        QCOMPARE(layersFor("enc.0.0"), whole);
    }

    void resumesADecoderAtTheChangedLayer() {
        BlockingSession session;
        const auto workspace = session.open(Fixture("llama").request);
        session.evaluate(workspace, "");
        const auto whole = encoderLayersComputed(workspace);
        session.evaluate(workspace, "dec.2.0");
        QCOMPARE(encoderLayersComputed(workspace), whole + whole / 3);
    }

    void headsGiveWayToStreamsInAFullCache() {
        Fixture fixture("llama");
        BlockingSession session;
        const auto roomy = session.open(fixture.request);
        session.evaluate(roomy, "");
        fixture.request.cacheBytes = cachedBytes(roomy) * 2 / 3;
        const auto tight = session.open(fixture.request);
        session.evaluate(tight, "");
        const auto whole = encoderLayersComputed(tight);
        verifySame(session.evaluate(tight, "dec.2.0"), session.evaluate(roomy, "dec.2.0"));
        QCOMPARE(encoderLayersComputed(tight), whole + whole / 3);
    }

    void theOriginalsTranslationsSaveAMaskStepsOfDecoding() {
        const Fixture fixture("t5");
        BlockingSession session;
        auto request = fixture.request;
        request.data.limit = 1;
        const auto workspace = session.open(request);
        session.evaluate(workspace, "", fixture.decoding);
        const auto plainSteps = session.progress.size();
        auto fewest = plainSteps;
        for (const auto head : infoOf(workspace).layout.heads()) {
            session.evaluate(workspace, head.name(), fixture.decoding);
            fewest = std::min(fewest, session.progress.size());
        }
        QVERIFY(fewest < plainSteps / 2);
    }

    void answersAMaskSeenBeforeInOneStep() {
        const Fixture fixture("marian");
        BlockingSession session(Pace::Interactive);
        const auto workspace = session.open(fixture.request);
        const auto first = session.evaluate(workspace, "dec.0.0", fixture.decoding);
        QVERIFY(session.progress.size() > 1);
        session.evaluate(workspace, "enc.0.0", fixture.decoding);
        verifySame(session.evaluate(workspace, "dec.0.0", fixture.decoding), first);
        QCOMPARE(session.progress.size(), 1U);
    }

    void estimatesFromAShuffleNotFromTheTopOfTheFile() {
        // The same text is labelled 0 in the file's first half and 1 in its second, so half are right.
        std::string table = "text\tlabel\n";
        for (int row = 0; row < 1000; ++row)
            table += row < 500 ? "same\t0\n" : "same\t1\n";
        const Scratch scratch;
        auto request = Fixture("distilbert").request;
        request.data.path = scratch.write("sorted.tsv", table);
        BlockingSession session(Pace::Interactive);
        const auto workspace = session.open(request);
        const auto estimates = session.collect<Evaluation>(createEvaluationJob, workspace,
                                                           EvaluationRequest{maskOf(workspace, "enc.0.0")});
        QVERIFY(estimates.size() > 5 && estimates.front().done < 10);
        for (const auto& partial : estimates) {
            QCOMPARE(partial.isComplete(), &partial == &estimates.back());
            QCOMPARE(partial.estimates.front().interval.has_value(), partial.done >= fewestExamplesForInterval);
            VERIFY_CLOSE(partial.estimates.front().baseline, 50, 3 * 50 / std::sqrt(partial.done));
        }
    }

    void resumesAfterCancellingAtAnyStep_data() { Fixture::addOneOfEachShape(); }
    void resumesAfterCancellingAtAnyStep() {
        QFETCH(const QString, family);
        const Fixture fixture(family);
        BlockingSession session(Pace::Interactive);
        const auto workspace = session.open(fixture.request);
        for (int round = 0; round < 60; ++round) {
            const auto running = session.session.submit(
                createEvaluationJob, workspace,
                {maskOf(workspace, fixture.heads(round % 2 == 0 ? "enc.0.1" : "enc.1.2")), {}, fixture.decoding}, {});
            QThread::usleep(round * 50UL);
            running.cancel();
        }
        const auto off = fixture.heads("enc.1.2");
        verifySame(session.evaluate(workspace, off, fixture.decoding), evaluateCold(fixture, off));
    }

    void reusesTheMemoryOfFreedTensors() { QCOMPARE_LE(placesOfRepeatedTensor(8'000'000, 100), 4); }

    void halvesBatchesWhenTheGpuRunsOutOfMemory() {
        const Fixture fixture("t5");
        BlockingSession session;
        const auto workspace = session.open(fixture.request);
        QCOMPARE(stepsToSurviveOutOfMemory(workspace, 8), 9);
        verifySame(session.evaluate(workspace, "", fixture.decoding), evaluateCold(fixture, ""));
        // By now each example is a batch of its own.
        QCOMPARE(encoderLayersComputed(workspace), 3 * std::ssize(infoOf(workspace).examples));
        VERIFY_CONTAINS(refusalOf([&] { stepsToSurviveOutOfMemory(workspace, 100); }), "out of memory");
    }
};

REGISTER_SUITE(FastPathTest);

} // namespace headscope::test

#include "fastpathtest.moc"
