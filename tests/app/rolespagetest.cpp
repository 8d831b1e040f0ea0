#include "app/gui/pages/roles/rolebars.h"
#include "tests/support/driver.h"
#include "tests/support/parses.h"
#include "tests/support/plantedmodel.h"
#include "widgets/figures/figurefile.h"
#include "widgets/figures/figuresaver.h"

#include <QTextBlock>
#include <QTextEdit>
#include <QTreeView>

namespace headscope::test {
namespace {

/// The planted model, open on the Roles page.
struct RolesUser : Driver {
    RolesUser() {
        request.model = plantedT5(scratch);
        request.data.limit = 8;
        launch(request);
        goTo("Roles");
    }

    void findRoles() {
        press("run");
        settle();
    }
    QString badge(HeadId head) {
        const auto& badges = window.desk().focus.badges();
        return badges.contains(head) ? badges.at(head) : QString();
    }
    QString evidence() { return find<QTextEdit>("roleExamples")->toPlainText(); }

    Scratch scratch;
    OpenRequest request = Fixture("t5").request;
};

const HeadId firstDecoderRole{{AttentionKind::Decoder, 0}, 1};

} // namespace

class RolesPageTest : public QObject {
    Q_OBJECT

private slots:
    void aBadgeLeadsToItsEvidence() {
        RolesUser user;
        QVERIFY(user.desk().focus.badges().empty());
        user.findRoles();
        VERIFY_CONTAINS(user.text("finding"), "positional (P): 8 · syntactic (S): not tested");
        QCOMPARE(user.find<QTreeView>("roles")->model()->rowCount(), 8);
        QCOMPARE(user.badge(encoderHead(1, 2)), "P");
        VERIFY_CONTAINS(user.toolTip(encoderHead(1, 2)), "Positional. Click the badge");

        user.goTo("Try it");
        user.desk().focus.showEvidence(encoderHead(1, 2));
        VERIFY_CONTAINS(user.text("roleHeading"), "enc.1.2 passes 1 of");
        VERIFY_CONTAINS(user.evidence(), "offset +1 for 100.0%");
        QCOMPARE(user.find<QTreeView>("roles")->currentIndex().data().toString(), "enc.1.2");
        // In the first example, the word after the bold one is the one that is highlighted and underlined.
        const auto marks = user.find<QTextEdit>("roleExamples")->document()->findBlockByNumber(1).textFormats();
        const auto query =
            std::ranges::find(marks, QFont::Bold, [](const auto& run) { return run.format.fontWeight(); });
        QVERIFY(marks.end() - query > 2);
        QVERIFY(query[2].format.fontUnderline() && query[2].format.background() != Qt::NoBrush);

        user.desk().focus.setCurrentHead({{AttentionKind::Cross, 0}, 0});
        VERIFY_CONTAINS(user.text("roleHeading"), "not tested");
        QCOMPARE(user.evidence(), "");
    }

    void theTableAndTheBarsChooseWhatIsShown() {
        RolesUser user;
        user.enter("--conllu", user.scratch.write("a.conllu", replaceAll(sampleParses(1), "old", "<b>old</b>")));
        user.findRoles();
        user.press("allTests");
        auto* table = user.find<QTreeView>("roles");
        QVERIFY(table->model()->rowCount() >= 12 * 9);
        table->setCurrentIndex(table->model()->index(table->model()->rowCount() - 1, 0));
        QCOMPARE(user.desk().focus.currentHead().name(), "dec.1.3");
        VERIFY_CONTAINS(user.evidence(), "earlier copy");

        user.desk().focus.setCurrentHead(encoderHead(0, 1));
        auto* bars = user.find<RoleBars>();
        QTest::mouseClick(bars, Qt::LeftButton, {}, bars->rowRect(1).center());
        QCOMPARE(table->currentIndex().siblingAtColumn(1).data().toString(), "nsubj to governor");
        VERIFY_CONTAINS(user.evidence(), "The <b>old</b> bridge never carried heavy traffic.");
        QTest::keyClick(bars, Qt::Key_Down);
        QCOMPARE(bars->chosen(), 2);
    }

    void aNewMaskPutsLaterLayersInDoubtAndAnotherModelClearsAll() {
        RolesUser user;
        user.findRoles();
        user.click(encoderHead(1, 1));
        VERIFY_CONTAINS(user.text("finding"), "Out of date");
        QCOMPARE(user.badge(encoderHead(1, 0)), "P");
        QCOMPARE(user.badge(encoderHead(2, 0)), "P?");
        QCOMPARE(user.badge(firstDecoderRole), "P?");
        QVERIFY(!user.find<FigureSaver>("saveRoles")->figure().caveat.isEmpty());
        user.findRoles();
        VERIFY_CONTAINS(user.text("roleStatus"), "1 head off");
        QCOMPARE(user.badge(firstDecoderRole), "P");

        user.press("run");
        user.launch(Fixture("bert").request);
        QVERIFY(user.desk().focus.badges().empty());
        user.goTo("Roles");
        QVERIFY(!user.sees("roles"));
    }

    void aCancelOrABadFileKeepsWhatWasFound() {
        RolesUser user;
        user.press("run");
        user.press("run");
        user.settle();
        QVERIFY(!user.sees("roles"));
        user.findRoles();
        user.enter("--conllu", user.scratch.write("bad.conllu", "No parse."));
        user.findRoles();
        VERIFY_CONTAINS(user.message(), "bad.conllu, line 1");
        QCOMPARE(user.badge(firstDecoderRole), "P");
    }

    void savesThePlotAndEveryHeadsNumbers() {
        RolesUser user;
        user.findRoles();
        const auto* saver = user.find<FigureSaver>("saveRoles");
        saveFigure(saver->figure(0), user.scratch.path("head.svg").c_str());
        VERIFY_CONTAINS(readFile(user.scratch.path("head.svg")).c_str(), "Positional -1");
        saveFigure(saver->figure(1), user.scratch.path("all.csv").c_str());
        QCOMPARE(readLines(user.scratch.path("all.csv")).size(), 1U + 12 + 8 + 8);
    }
};

REGISTER_SUITE(RolesPageTest);

} // namespace headscope::test

#include "rolespagetest.moc"
