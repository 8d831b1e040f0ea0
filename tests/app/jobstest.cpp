#include "tests/support/jobs.h"
#include "tests/support/manyrows.h"
#include "tests/support/plantedmodel.h"

namespace headscope::test {

/// The three jobs, on tiny models.
class JobsTest : public QObject {
    Q_OBJECT

private slots:
    void makesAClassifierFasterExportsItAndReports() {
        Newcomer user;
        user.click("goalFaster");
        user.chooseFiles(Fixture("distilbert").request.model, manyRows(user.scratch, "rows.tsv", 300).toStdString());
        // A tiny model spends its time outside its layers, and a random one loses much.
        user.find<QDoubleSpinBox>("pruneSpeedUp")->setValue(1.05);
        user.find<QDoubleSpinBox>("pruneDrop")->setValue(70);
        user.clicks += 2;
        user.shrinkExportAndReport();
    }

    void findsATranslatorsMostImportantHeadsAndTheOneBehindASentence() {
        Newcomer user;
        user.click("goalAudit");
        const auto request = Fixture("marian").request;
        user.chooseFiles(request.model, request.data.path);
        user.blameTheTopFiveAndSaveAFigure();
    }

    void chatsWithAndWithoutInductionHeads() {
        Newcomer user;
        user.click("goalChat");
        user.chooseFiles(plantedChatModel(user.scratch), {});
        user.chatWithoutInductionHeads("What is the capital of Italy?");
        QCOMPARE(user.mask(), "dec.0.1,dec.0.2");
    }
};

REGISTER_SUITE(JobsTest);

} // namespace headscope::test

#include "jobstest.moc"
