#include "engine/model/cudasupport.h"
#include "tests/support/fixture.h"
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
};

REGISTER_SUITE(CudaSupportTest);

} // namespace headscope::test

#include "cudasupporttest.moc"
