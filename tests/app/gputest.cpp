#include "tests/support/cli.h"
#include "tests/support/suite.h"

#include <QRegularExpression>
#include <QTemporaryDir>

namespace headscope::test {
namespace {

struct GpuAnswer : Answer {
    int attentions = 0;
    int unfused = 0;
    int waits = 0;
    int conversions = 0;
    qint64 peakBytes = 0;
};

/// `settings` are the simulation's, as NAME=VALUE.
GpuAnswer runOnGpu(const QString& command, QStringList settings = {}) {
    settings << "LD_PRELOAD=" + QCoreApplication::applicationDirPath() + "/libheadscope-simulated-gpu.so"
             << "OMP_NUM_THREADS=1" << program();
    GpuAnswer answer{runProgram("env", settings + QProcess::splitCommand(command + " --json"))};
    const auto countOf = [&answer](const QString& what) {
        return QRegularExpression(R"(simulated GPU:.* (\d+) )" + what).match(answer.errors).captured(1);
    };
    answer.attentions = countOf("attentions").toInt();
    answer.unfused = countOf("unfused").toInt();
    answer.waits = countOf("waits").toInt();
    answer.conversions = countOf("conversions").toInt();
    answer.peakBytes = countOf("bytes").toLongLong();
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
    void everyJobGivesTheAnswersOfTheCpu_data() {
        QTest::addColumn<QString>("precision");
        for (const char* precision : {"fp32", "bf16", "fp16"})
            QTest::newRow(precision) << precision;
    }
    void everyJobGivesTheAnswersOfTheCpu() {
        QFETCH(const QString, precision);
        const auto answer = runOnGpu("selftest --precision " + precision);
        QVERIFY2(answer.status == 0, qPrintable(answer.output + answer.errors));
        QCOMPARE(answer.json()["device"].text(), "simulated:0");
        QVERIFY(answer.json()["checks"].items().size() > 100 && !answer.json()["warnings"]);
    }

    void theSelfTestFindsAFaultyDevice() {
        const auto answer =
            runOnGpu("selftest --only \"qwen2: heads\"", {"SIMULATED_GPU_FAULT=aten::scaled_dot_product_attention"});
        QCOMPARE(answer.status, 1);
        QCOMPARE(answer.json()["failures"].integer(), 1);
        VERIFY_CONTAINS(answer.json()["checks"].items().front()["problem"].text().c_str(), "/scores/dec/0/");
    }

    void soDoesItInHalfPrecision() {
        const auto answer =
            runOnGpu("selftest --precision bf16 --only \"llama: eval\"", {"SIMULATED_GPU_FAULT=aten::_log_softmax"});
        QCOMPARE(answer.json()["failures"].integer(), 1);
        VERIFY_CONTAINS(answer.json()["checks"].items().back()["problem"].text().c_str(), "/metrics/loss");
    }

    void theStreamStaysInHalfPrecision() {
        // Only the logits and what is read from them are converted, and nothing in the three layers.
        const auto answer = runOnGpu(on("bert-mlm", "eval --precision bf16"));
        QVERIFY2(answer.attentions == 3 && answer.conversions <= 3, qPrintable(answer.errors));
    }

    void theDefaultIsTheCheckpointsOwnPrecision_data() {
        QTest::addColumn<QString>("family");
        QTest::addColumn<QString>("capability");
        QTest::addColumn<QString>("precision");
        QTest::newRow("bf16") << "llama"
                              << "90"
                              << "bf16";
        QTest::newRow("bf16 on Turing") << "llama"
                                        << "75"
                                        << "fp32";
        QTest::newRow("fp16 on Turing") << "modernbert"
                                        << "75"
                                        << "fp16";
        QTest::newRow("fp32") << "bert"
                              << "90"
                              << "fp32";
    }
    void theDefaultIsTheCheckpointsOwnPrecision() {
        QFETCH(const QString, family);
        QFETCH(const QString, capability);
        QFETCH(const QString, precision);
        const auto answer = runOnGpu(on(family, "eval"), {"SIMULATED_GPU_CAPABILITY=" + capability});
        QCOMPARE(answer.json()["device"].text(), "simulated:0");
        QCOMPARE(answer.json()["precision"].text().c_str(), precision);
        QCOMPARE(answer.errors.contains("checkpoint's own precision"), precision != "fp32");
    }

    void int8TakesTheCpu() {
        const auto answer = runOnGpu(on("bert", "eval --precision int8"));
        QCOMPARE(answer.json()["device"].text(), "cpu");
        QVERIFY(!answer.errors.contains("unused"));
    }

    void passesOverACardThatCannotRun_data() {
        QTest::addColumn<QString>("setting");
        QTest::addColumn<QString>("cause");
        QTest::newRow("old") << "SIMULATED_GPU_CAPABILITY=70"
                             << "capability 7.0, and this PyTorch has kernels from 7.5";
        QTest::newRow("failing") << "SIMULATED_GPU_BROKEN=1"
                                 << "cannot run (CUDA error: no kernel image";
        QTest::newRow("full") << "SIMULATED_GPU_BYTES=0"
                              << "simulated:0 is full";
    }
    void passesOverACardThatCannotRun() {
        QFETCH(const QString, setting);
        QFETCH(const QString, cause);
        const auto automatic = runOnGpu(on("bert", "eval"), {setting});
        QCOMPARE(automatic.json()["device"].text(), "cpu");
        VERIFY_CONTAINS(automatic.errors, cause);
        const auto named = runOnGpu(on("bert", "eval --device simulated"), {setting});
        QCOMPARE(named.status, 2);
        VERIFY_CONTAINS(named.errors, cause);
    }

    void groupedKeysNeverCostTheFusedKernel() {
        for (const char* family : {"llama", "gemma3"}) {
            for (const char* precision : {"fp32", "bf16"}) {
                for (const QString capability : {"75", "90"}) {
                    const auto answer = runOnGpu(on(family, "heads --score importance") + " --precision " + precision,
                                                 {"SIMULATED_GPU_CAPABILITY=" + capability});
                    QVERIFY2(answer.attentions > 0 && answer.unfused == 0, qPrintable(answer.errors));
                }
            }
        }
    }

    void aLongTextTakesMemoryLinearInItsLength() {
        const Scratch scratch;
        const auto text = scratch.write("long.txt", QString("The cat sat on a mat. ").repeated(2000).toStdString());
        for (const char* score : {"importance", "confidence"}) {
            const auto peakAt = [&](int tokens) {
                return runOnGpu(QString("heads --model gemma3 --score %1 --max-length %2 --data %3")
                                    .arg(score)
                                    .arg(tokens)
                                    .arg(text.c_str()))
                    .peakBytes;
            };
            const auto shorter = peakAt(2048), longer = peakAt(4096);
            QVERIFY2(longer > shorter && longer < 2.2 * static_cast<double>(shorter),
                     qPrintable(QString("%1, %2").arg(shorter).arg(longer)));
        }
    }

    void theSelfTestNeedsAGpuAndItsModels() {
        VERIFY_CONTAINS(run("selftest --device cpu").errors, "compares a GPU with the CPU");
        VERIFY_CONTAINS(run("selftest --fixtures nowhere").errors, "--fixtures");
    }

    void noLayerWaitsForTheGpu_data() {
        QTest::addColumn<QString>("command");
        QTest::addColumn<int>("mostWaits");
        // One batch each. t5 has nine attention layers, and each mask's results take a few reads.
        QTest::newRow("loss") << "eval --metrics loss --off enc.0.1,dec.1.0,cross.0.2" << 2;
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

    void greedySearchWaitsOnlyAfterSeveralTokens() {
        const auto command = on("t5", "eval --metrics bleu --max-new-tokens 16");
        const auto answer = runOnGpu(command);
        QCOMPARE(answer.waits, 2);
        QCOMPARE(answer.json()["metrics"].spelling(), run(command + " --json").json()["metrics"].spelling());
    }

    void aStepThatNeedsTheHostWaitsOnce() {
        for (const int beam : {1, 3}) {
            const auto answer = runOnGpu(on("bart", "eval --metrics bleu --max-new-tokens 10 --beam %1").arg(beam));
            QVERIFY2(answer.waits > 0 && answer.waits <= 10, qPrintable(answer.errors));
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

    void checksTheRoomBeforeItStarts() {
        VERIFY_CONTAINS(runOnGpu(on("t5", "eval"), {"SIMULATED_GPU_REPORTED_BYTES=20000"}).errors,
                        "GB is free on simulated:0");
        VERIFY_CONTAINS(runOnGpu(on("llama", "eval"), {"SIMULATED_GPU_REPORTED_BYTES=200000"}).errors,
                        "more than is free on simulated:0");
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
