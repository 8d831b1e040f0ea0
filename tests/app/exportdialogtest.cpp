#include "app/gui/export/exportdialog.h"
#include "engine/api/exportchecks.h"
#include "engine/export/exporttext.h"
#include "engine/probe/referencejob.h"
#include "tests/support/exportbench.h"
#include "tests/support/suite.h"

#include <QCheckBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace headscope::test {
namespace {

struct ShownDialog : ExportDialog {
    ShownDialog(const ExportBench& bench, const ExportRequest& request)
        : ExportDialog(bench.workspace, request, QDir::homePath()) {
        findChild<QLineEdit*>("parent")->setText(bench.scratch.path().c_str());
        show();
    }

    QString text(const QString& name) const { return findChild<QLabel*>(name)->text(); }
    QAbstractButton* button(const QString& name) const { return findChild<QAbstractButton*>(name); }
};

} // namespace

class ExportDialogTest : public QObject {
    Q_OBJECT

private slots:
    void saysWhatLoadsEachFormatAndHowLargeItIs() {
        ExportBench bench("distilbert");
        const ShownDialog dialog(bench, {bench.awkwardMask()});
        QCOMPARE(dialog.request().format, ExportFormat::Compact);
        VERIFY_CONTAINS(dialog.text("formatDescription"), "load_pruned.py");
        dialog.button("compatible")->click();
        VERIFY_CONTAINS(dialog.text("formatDescription"), "AutoModelForSequenceClassification");
        VERIFY_CONTAINS(dialog.text("formatDescription"), "no smaller and no faster");
        QTRY_VERIFY(dialog.text("exportSize").contains("about"));
        QVERIFY(!dialog.button("keepsType")->isVisible());

        dialog.button("compact")->click();
        const auto request = dialog.request();
        VERIFY_CONTAINS(dialog.text("exportSize"),
                        ("about " + spellBytes(exportBytes(bench.workspace, request))).c_str());
        const auto report = bench.write(request);
        QVERIFY(fs::exists(bench.scratch.path("distilbert-pruned/kept_heads.json")));
        VERIFY_CONTAINS(cardOf(report), "chosen by hand");
        VERIFY_CONTAINS(cardOf(report), "may flatter");
        VERIFY_CONTAINS(describeExport(report), "On the open data: Accuracy");

        bench.workspace = bench.reopen(report.folder);
        const ShownDialog again(bench, {});
        QCOMPARE(again.request().format, ExportFormat::Compact);
        again.button("compatible")->click();
        VERIFY_CONTAINS(again.text("formatDescription"), "larger and slower");
    }

    void writesOnnxInInt8AndSaysWhyAFormatWillNotDo() {
        ExportBench bench("bert");
        const ShownDialog dialog(bench, {bench.awkwardMask()});
        QTRY_VERIFY(dialog.text("exportSize").contains("about"));
        for (const auto& [format, cause] : {std::pair{"gguf", "Llama"}, {"stock", "no smaller"}}) {
            dialog.button(format)->click();
            VERIFY_CONTAINS(dialog.text("exportProblem"), cause);
            QVERIFY(!dialog.button("export")->isEnabled() && !dialog.button("int8")->isVisible());
        }
        dialog.button("onnx")->click();
        dialog.button("int8")->click();
        QVERIFY(dialog.button("export")->isEnabled());
        const auto report = bench.write(dialog.request());
        QVERIFY(fs::exists(report.folder / "model.onnx") && report.speed);
        VERIFY_CONTAINS(cardOf(report), "(int8 against fp32)");
    }

    void offersRoundingOnlyWhereItSavesSpace() {
        for (const QString family : {"distilbert", "t5"}) {
            const ExportBench bench(family);
            const ShownDialog dialog(bench, {withPerturbedWeights(bench.workspace, bench.awkwardMask())});
            VERIFY_CONTAINS(dialog.text("exportedWeights"), "perturbed for a test");
            QTRY_VERIFY(dialog.text("exportSize").contains("about"));
            QCOMPARE(dialog.button("keepsType")->isVisible(), family == "distilbert");
            if (family == "t5")
                continue;
            const auto wide = dialog.text("exportSize").section(',', 0, 0);
            dialog.button("keepsType")->click();
            QVERIFY(dialog.request().keepsSourceType && !dialog.text("exportSize").startsWith(wide));
        }
    }

    void measuresOnlyWhatIsOpenAndPassesOnTheOrigin() {
        ExportBench bench("bert");
        const ShownDialog dialog(bench, {.mask = bench.awkwardMask(), .origin = "By refit.", .dataChoseMask = false});
        VERIFY_CONTAINS(dialog.text("measuring"), "had no part in making it");
        QVERIFY(dialog.request().measures && !dialog.request().dataChoseMask);
        QCOMPARE(dialog.request().origin, "By refit.");
        dialog.button("measures")->click();
        QVERIFY(!dialog.request().measures);
        VERIFY_CONTAINS(dialog.text("measuring"), "not measured");

        bench.workspace = bench.open({bench.fixture.request.model});
        const ShownDialog withoutData(bench, {});
        QVERIFY(!withoutData.button("measures")->isEnabled() && !withoutData.request().measures);
    }

    void refusesMeansThatTheModelCannotHold() {
        ExportBench bench("t5");
        auto mask = bench.awkwardMask();
        mask.setAblation(bench.collect<Ablation>(createReferenceJob, bench.workspace, AblationRequest{}).back());
        const ShownDialog dialog(bench, {mask});
        QTRY_VERIFY(dialog.text("exportProblem").contains("no output bias"));
        QVERIFY(!dialog.button("export")->isEnabled());
    }
};

REGISTER_SUITE(ExportDialogTest);

} // namespace headscope::test

#include "exportdialogtest.moc"
