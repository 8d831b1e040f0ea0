#include "tests/support/cli.h"
#include "tests/support/suite.h"

#include <QRegularExpression>
#include <QTemporaryDir>

namespace headscope::test {
namespace {

struct GpuAnswer : Answer {
    int attentions = 0;
    int waits = 0;
};

/// `settings` are the simulation's, as NAME=VALUE.
GpuAnswer runOnGpu(const QString& command, QStringList settings = {}) {
    settings << "LD_PRELOAD=" + QCoreApplication::applicationDirPath() + "/libheadscope-simulated-gpu.so"
             << "OMP_NUM_THREADS=1" << program();
    GpuAnswer answer{runProgram("env", settings + QProcess::splitCommand(command + " --device simulated --json"))};
    const auto counts = QRegularExpression(R"((\d+) attentions, (\d+) waits)").match(answer.errors);
    answer.attentions = counts.captured(1).toInt();
    answer.waits = counts.captured(2).toInt();
    return answer;
}

QString on(const QString& family, const QString& command) {
    return QString("%2 --model %1 --data %1.tsv").arg(family, command);
}

} // namespace

/// The code that only a GPU runs, on a simulated one.
class GpuTest : public QObject {
    Q_OBJECT

private slots:
    void everyJobGivesTheAnswersOfTheCpu() {
        const auto answer = runOnGpu("selftest");
        QVERIFY2(answer.status == 0, qPrintable(answer.output + answer.errors));
        QCOMPARE(answer.json()["device"].text(), "simulated:0");
        QVERIFY(answer.json()["checks"].items().size() > 100);
    }

    void theSelfTestFindsAFaultyDevice() {
        const auto answer = runOnGpu("selftest --only \"qwen2: heads\"", {"SIMULATED_GPU_FAULT=aten::_softmax"});
        QCOMPARE(answer.status, 1);
        QCOMPARE(answer.json()["failures"].integer(), 1);
        VERIFY_CONTAINS(answer.json()["checks"].items().front()["problem"].text().c_str(), "/scores/dec/0/");
    }

    void theSelfTestNeedsAGpuAndItsModels() {
        VERIFY_CONTAINS(run("selftest --device cpu").errors, "compares a GPU with the CPU");
        VERIFY_CONTAINS(run("selftest --fixtures nowhere").errors, "--fixtures");
    }

    void noLayerWaitsForTheGpu_data() {
        QTest::addColumn<QString>("command");
        QTest::addColumn<int>("mostWaits");
        // One batch each. t5 has nine attention layers, and each mask's results take a few reads.
        QTest::newRow("loss") << "eval --metrics loss --off enc.0.1,dec.1.0,cross.0.2" << 8;
        for (const char* score : {"importance", "lrp", "attnlrp", "confidence"})
            QTest::newRow(score) << QString("heads --positions 16 --score ") + score << 4;
    }
    void noLayerWaitsForTheGpu() {
        QFETCH(const QString, command);
        QFETCH(const int, mostWaits);
        const auto answer = runOnGpu(on("t5", command));
        QVERIFY2(answer.status == 0, qPrintable(answer.errors));
        QVERIFY2(answer.waits > 0 && answer.waits <= mostWaits, qPrintable(answer.errors));
    }

    void aDecodingStepWaitsOnlyForItsResults() {
        for (const auto& [beam, waitsPerStep] : {std::pair(1, 2), {3, 3}}) {
            const auto answer = runOnGpu(on("bart", "eval --metrics bleu --max-new-tokens 10 --beam %1").arg(beam));
            QVERIFY2(answer.waits > 0 && answer.waits <= 10 * waitsPerStep, qPrintable(answer.errors));
        }
    }

    void aSweepPutsSeveralMasksInABatch() {
        const auto oneMask = runOnGpu(on("bert", "eval")).attentions;
        const auto sweep = runOnGpu(on("bert", "heads --score ablation"));
        const auto estimate = runOnGpu(on("bert", "heads --score ablation --estimate"));
        QVERIFY(oneMask > 0 && estimate.json()["heads"].integer() > 8);
        QVERIFY2(sweep.attentions - estimate.attentions <= 4 * oneMask, qPrintable(sweep.errors + estimate.errors));
    }

    void goesOnWithSmallerBatchesWhenMemoryRunsOut_data() {
        QTest::addColumn<QString>("command");
        QTest::addColumn<QString>("key");
        QTest::newRow("translation") << on("t5", "eval --off enc.1.0 --metrics chrf --max-new-tokens 16") << "delta";
        QTest::newRow("sweep") << on("bert", "heads --score ablation") << "scores";
    }
    void goesOnWithSmallerBatchesWhenMemoryRunsOut() {
        QFETCH(const QString, command);
        QFETCH(const QString, key);
        const auto answer = runOnGpu(command, {"SIMULATED_GPU_BYTES=1500000"});
        QVERIFY2(answer.status == 0, qPrintable(answer.errors));
        VERIFY_CONTAINS(answer.errors, "simulated GPU: out of memory");
        QCOMPARE(answer.json()[key.toStdString()].spelling(),
                 run(command + " --json").json()[key.toStdString()].spelling());
    }

    void trainsFromScratch() {
        const QTemporaryDir folder;
        const auto answer =
            runOnGpu("train --width 32 --feed-forward 64 --layers 1 --heads 4 --vocabulary-size 120 "
                     "--batch-tokens 400 --epochs 2 --precision fp32 --metrics loss --data t5.tsv --out " +
                     folder.filePath("run"));
        QVERIFY2(answer.status == 0, qPrintable(answer.errors));
        QVERIFY(answer.attentions > 0);
    }

    void namesAModelThatDoesNotFit() {
        const auto answer = runOnGpu(on("t5", "eval"), {"SIMULATED_GPU_BYTES=20000"});
        QCOMPARE(answer.status, 2);
        VERIFY_CONTAINS(answer.errors, "does not fit in the memory of simulated:0");
    }
};

REGISTER_SUITE(GpuTest);

} // namespace headscope::test

#include "gputest.moc"
