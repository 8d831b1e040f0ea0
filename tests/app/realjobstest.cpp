#include "engine/analyses/prune/curves.h"
#include "tests/support/jobs.h"

namespace headscope::test {
namespace {

constexpr int longestStep = 20 * 60'000;

fs::path publicData(const char* name) {
    return fs::path(environmentVariable("HEADSCOPE_TEST_DATA")) / name;
}

} // namespace

/// The three jobs, on public models and with every default.
class RealJobsTest : public QObject {
    Q_OBJECT

private slots:
    void makesDistilBertTwiceAsFast() {
        Newcomer user(longestStep);
        user.click("goalFaster");
        user.chooseFiles("distilbert/distilbert-base-uncased-finetuned-sst-2-english", publicData("sst2/dev.tsv"));
        user.click("openCalibration");
        user.chooseFiles({}, publicData("sst2/train.first5000.tsv"));
        user.shrinkExportAndReport();
        qInfo("%s", qPrintable(user.text("pruningVerdict")));
        QVERIFY(timingOf(user.desk().document.study(), user.desk().document.mask())->speedUp > 1.9);
    }

    void findsTheHeadsOfT5() {
        Newcomer user(longestStep);
        user.click("english-german.tsv");
        user.rest();
        user.blameTheTopFiveAndSaveAFigure();
    }

    void chatsWithSmolLm() {
        Newcomer user(longestStep);
        user.click("conversations.jsonl");
        user.await([&user] { return user.desk().document.info() != nullptr; }, "the model");
        user.chatWithoutInductionHeads("Repeat these words exactly: violet anchor seven marble quietly tiger.");
    }
};

REGISTER_SUITE(RealJobsTest);

} // namespace headscope::test

#include "realjobstest.moc"
