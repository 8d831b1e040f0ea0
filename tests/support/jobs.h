#pragma once

#include "app/gui/pages/examples/sentencemodel.h"
#include "tests/support/studydriver.h"

#include <QClipboard>
#include <QDoubleSpinBox>
#include <QTableView>

namespace headscope::test {

/// Does the three jobs from the welcome page, by the controls that are in sight, and counts the clicks.
class Newcomer : public Driver {
public:
    /// How long one step may take.
    explicit Newcomer(int milliseconds = patience) : m_patience(milliseconds) {}

    void click(const QString& name) {
        auto* button = visible<QAbstractButton>(name);
        if (!button || !button->isEnabled())
            throw std::runtime_error("There is no " + name.toStdString() + " to press");
        ++clicks;
        QTest::mouseClick(button, Qt::LeftButton);
    }

    void clickPrimary(const QString& text) {
        await([&] { return find<QPushButton>("run")->text() == text; }, text);
        click("run");
    }

    void await(const std::function<bool()>& holds, const QString& what) {
        if (!QTest::qWaitFor(holds, m_patience))
            throw std::runtime_error(("In vain the user waits for " + what + ". " + message()).toStdString());
    }

    void rest() {
        await([this] { return !desk().activities.shown(); }, "the engine");
        QTest::qWait(150);
    }

    /// Fills the dialog that is open, and presses Enter.
    void chooseFiles(const std::string& model, const fs::path& data) {
        if (!model.empty())
            enter("model", model);
        enter("data", data);
        if (visible<QAbstractButton>("offeredReference"))
            click("offeredReference");
        awaitPreviews();
        QTest::keyClick(find<QDialog>(), Qt::Key_Return);
        activate();
        rest();
        clicks = 0;
    }

    /// From the Shrink page with its goal set.
    void shrinkExportAndReport() {
        clickPrimary("Shrink");
        rest();
        const auto verdict = text("pruningVerdict");
        QVERIFY2(verdict.contains(QRegularExpression("^(Met|Unproven|Missed): at .* held-out")), qPrintable(verdict));
        VERIFY_CONTAINS(text("verdictInBrief"), text("speed") + " as fast");
        QCOMPARE(text("speedBasis"), "Speed, timed");

        clickPrimary("Export…");
        QVERIFY(!find<QAbstractButton>("compatible")->isChecked());
        enter("parent", scratch.path());
        enter("name", "it's \"fast\"");
        click("export");
        clickPrimary("Copy loading code");
        const auto folder = scratch.path("it's \"fast\"");
        QVERIFY(fs::file_size(folder / "model.safetensors") > 0);
        VERIFY_CONTAINS(QApplication::clipboard()->text(),
                        "folder = " + toQString(nlohmann::json(folder.string()).dump()));
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "AutoModelForSequenceClassification.from_pretrained(folder");

        click("shrinkReport");
        enter("reportFolder", scratch.path());
        enter("reportName", "report");
        click("saveReport");
        await([this] { return message().startsWith("The report is in"); }, "the report");
        const auto firstScreen = toQString(readFile(scratch.path("report.html"))).section("<h2>", 0, 0);
        for (const auto& part :
             {verdict.toHtmlEscaped(), QString("held out"), text("value"), text("speed"), text("size")})
            VERIFY_CONTAINS(firstScreen, part);
        QVERIFY2(clicks <= 8, qPrintable(QString::number(clicks)));
    }

    /// From the Heads page.
    void blameTheTopFiveAndSaveAFigure() {
        auto ranked = info().layout.heads();
        const auto importance = desk().scores.map(ScoreKind::Importance)->raw;
        std::ranges::stable_sort(ranked, std::greater(), [&](HeadId head) { return importance.at(head); });
        const auto* list = find<QTableView>("headTable")->model();
        for (int row = 0; row < 5; ++row)
            QCOMPARE(list->index(row, 0).data().toString(), toQString(ranked[row].name()));
        choose("headFilter", "The top 5");
        QCOMPARE(find<QPushButton>("switchSelected")->text(), "Switch off 5");
        click("switchSelected");
        QVERIFY(desk().document.mask().offHeads() == std::set(ranked.begin(), ranked.begin() + 5));

        click("Examples");
        rest();
        const auto& table = *window.findChild<SentenceModel*>();
        await([&] { return table.isSettled(); }, "the examples");
        QCOMPARE(desk().focus.currentExample(), table.exampleAt(0));
        clickPrimary("Find the head");
        rest();
        const auto culprit = text("inspectedHead");
        QVERIFY(text("culprit").startsWith(culprit + " has the largest part"));
        VERIFY_CLOSE(desk().blame.result()->damage, *table.table().row(table.exampleAt(0))->damage, 1e-6);
        click("blamedAttention");
        rest();
        QCOMPARE(text("attentionTitle"), culprit + ", original");
        QVERIFY(text("before") != text("after"));

        click("Heads");
        click("saveHeatmap");
        await([this] { return !find<QLabel>("figurePreview")->pixmap().isNull(); }, "the preview");
        click("copyCaption");
        VERIFY_CONTAINS(QApplication::clipboard()->text(), "Importance. ");
        click("saveFigure");
        auto* dialog = find<QFileDialog>();
        dialog->findChild<QLineEdit*>("fileNameEdit")->setText(scratch.path("figure.pdf").c_str());
        static_cast<QDialog*>(dialog)->accept();
        // A column of 3.25 inches, in points.
        VERIFY_CONTAINS(QString::fromLatin1(QByteArray::fromStdString(readFile(scratch.path("figure.pdf")))),
                        QRegularExpression(R"(/MediaBox \[0 0 23[34])"));
    }

    /// From the page Try it.
    void chatWithoutInductionHeads(const std::string& prompt) {
        const auto hasReplied = [this] {
            return text("finding").contains(QRegularExpression("^(No head is off|With )"));
        };
        enter("sentence", prompt);
        clickPrimary("Run");
        await(hasReplied, "a reply");
        const auto original = text("originalReply");
        QVERIFY(!original.isEmpty() && original == text("editedReply") &&
                find<QAbstractButton>("replyChat")->isChecked());

        click("Heads");
        choose("headFilter", "Induction");
        await([this] { return find<QPushButton>("switchSelected")->isEnabled(); }, "induction heads");
        click("switchSelected");
        for (const auto head : info().layout.heads()) {
            const auto& roles = *desk().effects.roles();
            QCOMPARE(desk().document.mask().isOff(head),
                     roles.contains(head) && roles.at(head).contains(Role::Induction));
        }

        click("Try it");
        await(hasReplied, "both replies");
        QCOMPARE(text("originalReply"), original);
        QVERIFY(text("editedReply") != original);
        const auto placeOf = [this](const char* name) { return find<QWidget>(name)->mapTo(&window, QPoint()); };
        QVERIFY(placeOf("originalReply").y() == placeOf("editedReply").y() &&
                placeOf("originalReply").x() < placeOf("editedReply").x());
    }

    Scratch scratch;
    int clicks = 0;

private:
    int m_patience;
};

} // namespace headscope::test
