#include "engine/model/runtime/cudasupport.h"
#include "tests/support/cli.h"
#include "tests/support/suite.h"

namespace headscope::test {

class CudaSupportTest : public QObject {
    Q_OBJECT

private slots:
    void tellsNvidiasCardsFromItsOtherDevices() {
        const Scratch scratch;
        const auto add = [&scratch](const std::string& slot, const char* vendor, const char* kind) {
            fs::create_directory(scratch.path(slot));
            scratch.write(slot + "/vendor", vendor);
            scratch.write(slot + "/class", kind);
        };
        QVERIFY(!listsNvidiaCard(scratch.path("none")));
        add("graphics", "0x8086\n", "0x030000\n");
        add("sound", "0x10de\n", "0x040300\n");
        QVERIFY(!listsNvidiaCard(scratch.path()));
        add("compute", "0x10de\n", "0x030200\n");
        QVERIFY(listsNvidiaCard(scratch.path()));
    }

    void namesTheFirstThingThatIsMissing() {
        const auto why = [](const GpuFacts& facts) { return QString::fromStdString(whyUnused(facts)); };
        QCOMPARE(why({.hasLibraries = true}), "");
        VERIFY_CONTAINS(why({true}), "driver is not loaded");
        VERIFY_CONTAINS(why({true, true}), "Run headscope-add-cuda");
        VERIFY_CONTAINS(why({true, true, false, "libcublas.so.13: no such file"}), "(libcublas.so.13: no such file)");
        VERIFY_CONTAINS(why({true, true, true, "", ""}), "CUDA_VISIBLE_DEVICES=''");
        VERIFY_CONTAINS(why({true, true, true}), "driver is new enough");
    }

    void readsWhichCardsLibTorchHasKernelsFor() {
        QCOMPARE(lowestCapabilityIn("NVCC architecture flags: -gencode;arch=compute_100,code=sm_100;-gencode;"
                                    "arch=compute_75,code=sm_75;-gencode;arch=compute_90a,code=sm_90a\n"),
                 75);
        QCOMPARE(lowestCapabilityIn("CPU capability usage: AVX2"), 0);
    }

    void knowsEachWayOfSayingThatACardIsFull() {
        for (const char* message :
             {"CUDA error: out of memory", "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
              "CUDA error: CUBLAS_STATUS_NOT_INITIALIZED when calling `cublasCreate(handle)`",
              "cusolver error: CUSOLVER_STATUS_INTERNAL_ERROR, when calling `cusolverDnCreate(handle)`"})
            QVERIFY2(meansOutOfMemory(message), message);
        QVERIFY(!meansOutOfMemory("CUDA error: an illegal memory access was encountered"));
    }

    void checksTheMachineBeforeDownloadingCuda_data() {
        QTest::addColumn<QString>("python");
        QTest::addColumn<QString>("cards");
        QTest::addColumn<QString>("complaint");
        QTest::newRow("fit") << "3.12"
                             << "580.65.06, 6.1\n580.65.06, 12.0"
                             << "";
        QTest::newRow("no driver, as on a login node") << "3.11"
                                                       << ""
                                                       << "";
        QTest::newRow("old Python") << "3.9"
                                    << "580.65.06, 9.0"
                                    << "Python 3.11";
        QTest::newRow("old driver") << "3.11"
                                    << "535.247.01, 8.6"
                                    << "driver 580";
        QTest::newRow("old card") << "3.11"
                                  << "580.65.06, 7.0"
                                  << "capability 7.5";
    }
    void checksTheMachineBeforeDownloadingCuda() {
        QFETCH(const QString, python);
        QFETCH(const QString, cards);
        QFETCH(const QString, complaint);
        const Scratch scratch;
        const auto addProgram = [&scratch](const char* name, const QString& script) {
            fs::permissions(scratch.write(name, "#!/bin/sh\n" + script.toStdString()), fs::perms::owner_all);
        };
        // Making the environment is the first step of the download.
        addProgram("python3", QString("[ $1 = -m ] && echo download && exit 1; echo Python %1.4").arg(python));
        addProgram("nvidia-smi", cards.isEmpty() ? "echo It has failed.; exit 9" : QString("echo '%1'").arg(cards));
        const auto answer =
            runProgram("env", {QString("PATH=%1:/usr/bin:/bin").arg(scratch.path().c_str()), "sh",
                               QCoreApplication::applicationDirPath() + "/packaging/headscope-add-cuda"});
        QCOMPARE(answer.output.contains("download\n"), complaint.isEmpty());
        QVERIFY2(answer.errors.contains(complaint), qPrintable(answer.errors));
    }
};

REGISTER_SUITE(CudaSupportTest);

} // namespace headscope::test

#include "cudasupporttest.moc"
