#include "app/gui/pages/tryit/attentionlines.h"
#include "app/gui/pages/tryit/attentionview.h"
#include "app/gui/pages/tryit/headthumbnails.h"
#include "app/gui/state/ablationchoice.h"
#include "app/gui/state/desk.h"
#include "engine/analyses/attention/attention.h"
#include "engine/io/files.h"
#include "tests/support/driver.h"
#include "widgets/figures/figurefile.h"
#include "widgets/figures/figuresaver.h"

#include <QTabBar>
#include <QTextLayout>

namespace headscope::test {
namespace {

class Explorer : public Driver {
public:
    explicit Explorer(const OpenRequest& request, const QString& off = {}) {
        launch(request, off);
        goTo("Try it");
        if (auto* kind = visible<QTabBar>("outputKind"))
            kind->setCurrentIndex(1);
        settle();
    }

    AttentionView* matrix(const QString& pane = "mainPane") { return find<QWidget>(pane)->findChild<AttentionView*>(); }
    const Inspection& inspection() { return *desk().document.study().latest<AttentionAnalysis>()->inspection; }
    QString keys() { return matrix()->keyLabels().join(' '); }
    Figure figure() { return find<QWidget>("mainPane")->findChild<FigureSaver*>()->figure(); }

    void compare(const QString& choice) {
        choose("attentionComparison", choice);
        settle();
    }

    void enterSentence(const std::string& text) {
        enter("sentence", text);
        QTest::keyClick(find<QPlainTextEdit>("sentence"), Qt::Key_Return);
        settle();
    }
};

} // namespace

/// One sentence in the window: its outputs and its attention.
class TryItPageTest : public QObject {
    Q_OBJECT

private slots:
    void showsAPickedOrTypedSentence() {
        const Fixture fixture("distilbert");
        Explorer user(fixture.request, toQString(fixture.expected["masked"]["off"].text()));
        QVERIFY(!user.find<QAbstractButton>("previousExample")->isEnabled());
        for (int row = 1; row < 5; ++row) {
            user.press("nextExample");
            user.settle();
            VERIFY_CONTAINS(user.text("before"), toQString(texts(fixture.expected["dense"]["outputs"])[row]));
            VERIFY_CONTAINS(user.text("after"), toQString(texts(fixture.expected["masked"]["outputs"])[row]));
        }
        user.typeSentence("The city?");
        QCOMPARE(user.keys(), "[CLS] the city ? [SEP]");
        QCOMPARE(user.text("answer"), "");
        user.press("previousExample");
        QCOMPARE(user.text("examplePosition"), "Example 5 of 48");
        QCOMPARE(user.text("answer"), "Label in the test set: " + toQString(user.info().examples[4].label));
    }

    void takesSeveralLinesAndIsWhereAModelWithoutDataStarts() {
        Driver user;
        user.launch({Fixture("gpt2").request.model});
        auto* field = user.visible<QPlainTextEdit>("sentence");
        QVERIFY(field != nullptr && field->hasFocus());
        QTest::keyClicks(field, "old");
        QTest::keyClick(field, Qt::Key_Return, Qt::ShiftModifier);
        QTest::keyClicks(field, "city");
        QTest::keyClick(field, Qt::Key_Return);
        user.settle();
        VERIFY_CONTAINS(toQString(user.desk().document.study().latest<AttentionAnalysis>()->request.text), "old\ncity");
        QVERIFY(user.find<AttentionView>()->height() > 250);
    }

    void showsBothTextsOfAPair() {
        const Scratch scratch;
        Explorer user(
            {Fixture("bert").request.model, {scratch.write("a.tsv", "premise\thypothesis\tlabel\nthe\tcity\t0\n")}});
        QCOMPARE(user.find<QLineEdit>("pair")->text(), "city");
        QCOMPARE(user.keys(), "[CLS] the [SEP] city [SEP]");
    }

    void showsACausalModelsFiveLikeliestTokens() {
        Explorer user(Fixture("gpt2").request, "dec.0.*");
        user.typeSentence("The city");
        QCOMPARE(user.text("before").count(QRegularExpression("”.\\d+\\.\\d\\d%")), 5);
        QVERIFY(user.text("before") != user.text("after"));
        QCOMPARE(user.matrix()->keyLabels().join(""), "The_city");
        QCOMPARE(user.text("answer"), "");
    }

    void fillsTheMaskThatTheUserTypes() {
        Explorer user(Fixture("roberta-mlm").request);
        VERIFY_CONTAINS(user.text("maskHint"), "<mask>");
        user.typeSentence("The <mask> is old.");
        QCOMPARE(user.matrix()->keyLabels().filter("<mask>").size(), 1);
        QCOMPARE(user.text("before").count(QRegularExpression("”.\\d+\\.\\d\\d%")), 5);
    }

    void showsEveryKindOfHeadOfEveryShapeOfModel_data() { Fixture::addOneOfEachShape(); }

    void showsEveryKindOfHeadOfEveryShapeOfModel() {
        QFETCH(const QString, family);
        auto request = Fixture(family).request;
        request.data = {};
        Explorer user(request);
        QVERIFY(!user.sees("nextExample"));
        user.enterSentence("The old city");
        auto* thumbnails = user.find<HeadThumbnails>();
        for (const auto layer : user.info().layout.layers()) {
            const auto head = user.info().layout.heads(layer).back();
            thumbnails->setCurrentHead(head);
            QTest::mouseClick(thumbnails, Qt::LeftButton, {}, thumbnails->cellRect(head).center().toPoint());
            QCOMPARE(user.text("attentionTitle"), toQString(head.name()) + ", edited");
            const auto& expected = user.inspection().attention.at(head);
            QVERIFY(std::ranges::equal(user.matrix()->grid().map.weights(), expected.weights()));
        }
        user.choose("attentionStyle", "Lines");
        QVERIFY(!user.find<AttentionLines>()->lines().empty());
    }

    void showsNoAnswerWhereTheSetHasNone() {
        auto request = Fixture("t5").request;
        request.data.ignoresAnswers = true;
        QCOMPARE(Explorer(request).text("answer"), "");
    }

    void mergesWordsAndHidesSpecialTokensOnRequest() {
        Explorer user({.model = Fixture("t5").request.model, .prefix = "translate this, "});
        user.enterSentence("unbelievable city");
        QVERIFY(user.matrix()->keyLabels().size() > 6);
        user.find<QAbstractButton>("mergeWords")->click();
        QCOMPARE(user.keys(), "translate this , unbelievable city </s>");
        user.find<QAbstractButton>("hideSpecial")->click();
        QCOMPARE(user.keys(), "unbelievable city");
        VERIFY_CONTAINS(user.text("attentionRemark"), "% goes to hidden tokens");
    }

    void comparesBeforeAndAfter() {
        Explorer user(Fixture("t5").request, "enc.0.*,cross.*.*");
        user.choose("attentionHead", "enc.1.0");
        user.compare("Side by side");
        const float before = user.matrix("beforePane")->grid().map.at(1, 2);
        const float after = user.matrix()->grid().map.at(1, 2);
        QVERIFY(before != after);
        const auto whole = user.matrix()->view();
        user.press("magnify");
        QVERIFY(user.matrix()->view() != whole);
        QCOMPARE(user.matrix("beforePane")->view(), user.matrix()->view());
        user.compare("Difference");
        QCOMPARE(user.matrix()->grid().map.at(1, 2), after - before);

        user.choose("attentionHead", "cross.0.0");
        VERIFY_CONTAINS(user.text("attentionExcuse"), "different tokens");
        user.compare("Side by side");
        QVERIFY(user.matrix("beforePane")->queryLabels() != user.matrix()->queryLabels());
        QCOMPARE(user.matrix("beforePane")->keyLabels(), user.matrix()->keyLabels());
    }

    void neverLetsAStaleInspectionLookCurrent() {
        Explorer user(Fixture("bert").request);
        const auto looksStale = [&user] {
            return user.text("attentionRemark").startsWith("Out of date") && !user.figure().caveat.isEmpty() &&
                   !user.text("after").contains('%');
        };
        QVERIFY(!looksStale());
        user.desk().document.toggleHeads({encoderHead(0, 0)});
        QVERIFY(looksStale());
        user.settle();
        QVERIFY(user.figure().caveat.isEmpty());
        VERIFY_CONTAINS(user.text("attentionRemark"), "off");
        QTest::keyClick(user.find<QPlainTextEdit>("sentence"), Qt::Key_A);
        QVERIFY(looksStale());
    }

    void waitsWhileHiddenAndComesForwardOnRequest() {
        Explorer user(Fixture("bert").request);
        auto& desk = user.desk();
        user.goTo("Heads");
        desk.document.toggleHeads({encoderHead(0, 0)});
        desk.focus.setCurrentExample(3);
        QVERIFY(!desk.runner.isRunning("attention"));
        desk.focus.showAttention(encoderHead(2, 1));
        user.settle();
        QCOMPARE(user.text("attentionTitle"), "enc.2.1, edited");
        QCOMPARE(user.inspection().mask.count(), 1);
        QCOMPARE(user.text("examplePosition"), "Example 4 of 48");

        user.enterSentence("old");
        user.goTo("Heads");
        desk.focus.showExample(3);
        QCOMPARE(user.text("sentence"), toQString(user.info().examples[3].text));
    }

    void patchesFromTheExamplesCorruptedPromptOrATypedOne() {
        const Scratch scratch;
        const auto table =
            scratch.write("a.tsv", "prompt\tright\twrong\tcorrupted\nthe old city\ta\tb\tthe city old\n");
        Explorer user({Fixture("gpt2").request.model, {table}}, "dec.0.*");
        QVERIFY(!user.sees("corrupted"));
        user.desk().ablation.choose({{AblationKind::Patch}});
        user.settle();
        QCOMPARE(user.find<QLineEdit>("corrupted")->text(), "the city old");
        VERIFY_CONTAINS(user.text("after"), "%");
        QVERIFY(user.text("after") != user.text("before"));
        user.enter("corrupted", "a city");
        user.enterSentence("a city");
        VERIFY_CONTAINS(user.text("after"), "%");
        QCOMPARE(user.text("after"), user.text("before"));
        QCOMPARE(user.text("finding"), "With 4 heads off, the likeliest answer stays the same.");
        QCOMPARE(user.text("stripWeights"), "Ablation: patch");
    }

    void keepsMarkupAsText() {
        const Scratch scratch;
        Explorer user({Fixture("t5").request.model, {scratch.write("a.tsv", "source\ttarget\nold\t<b>alt</b>\n")}});
        QCOMPARE(user.text("answer"), "Reference: <b>alt</b>");
        QCOMPARE(user.find<QLabel>("answer")->textFormat(), Qt::PlainText);
        const auto cell = user.matrix()->cellRect(0, user.matrix()->grid().map.keys - 1).center().toPoint();
        QHelpEvent hover(QEvent::ToolTip, cell, user.matrix()->mapToGlobal(cell));
        QApplication::sendEvent(user.matrix(), &hover);
        VERIFY_CONTAINS(QToolTip::text(), "&lt;/s&gt;");
    }

    void hasAGlyphForEveryCharacterOfCjkAndRightToLeftTokens() {
        Explorer user({Fixture("gpt2").request.model});
        user.find<QAbstractButton>("mergeWords")->click();
        user.enterSentence("日本 です 한국 שלום مرحبا");
        QCOMPARE(user.keys().remove(QRegularExpression("\\p{Cf}")), "日 本 です 한국 שלום مرحبا");
        QTextLayout layout(user.keys().remove(QRegularExpression("\\p{Cf}")), user.matrix()->font());
        layout.beginLayout();
        layout.createLine();
        layout.endLayout();
        QVERIFY(!layout.glyphRuns().isEmpty());
        for (const auto& run : layout.glyphRuns())
            QVERIFY2(!run.glyphIndexes().contains(0U), "A font is missing; packaging/setup.sh installs it.");
    }

    void twoDozenTokensAreAllLabelledInAPapersColumn() {
        Explorer user({Fixture("bert").request.model});
        user.enterSentence(QString("old city ").repeated(11).toStdString());
        QCOMPARE(user.matrix()->keyLabels().size(), 24);
        QTest::mouseClick(user.find<QWidget>("mainPane")->findChild<FigureSaver*>(), Qt::LeftButton);
        QTRY_VERIFY(!user.find<QLabel>("figurePreview")->pixmap().isNull());
        QCOMPARE(user.find<QComboBox>("figurePaper")->currentText(), "A paper's column");
        QCOMPARE(user.text("figureStatus"), "");
    }

    void savesEveryViewInEveryFormat() {
        const Scratch scratch;
        Explorer user({Fixture("bert").request.model}, "enc.0.1");
        user.enterSentence("old city");
        const auto cells = user.matrix()->grid().map.weights().size();
        const auto verifySaved = [&scratch](const Figure& figure, std::size_t rows, const std::string& label) {
            for (const std::string suffix : {"png", "svg", "pdf", "csv"})
                saveFigure(figure, scratch.path("figure." + suffix).c_str());
            QVERIFY(QImage(scratch.path("figure.png").c_str()).width() > 900);
            QVERIFY(readFile(scratch.path("figure.pdf")).starts_with("%PDF"));
            QVERIFY(readFile(scratch.path("figure.svg")).find('>' + label + '<') != std::string::npos);
            QCOMPARE(std::ranges::count(readFile(scratch.path("figure.csv")), '\n'),
                     static_cast<std::ptrdiff_t>(rows) + 1);
        };
        verifySaved(user.figure(), cells, "[SEP]");
        user.choose("attentionStyle", "Lines");
        verifySaved(user.figure(), cells, "[SEP]");

        auto* thumbnails = user.find<HeadThumbnails>();
        thumbnails->setView({0, 0, 2, 1});
        verifySaved(thumbnails->parent()->findChild<FigureSaver*>()->figure(), cells * 12, "enc.2");
        QCOMPARE(thumbnails->view(), QRectF(0, 0, 2, 1));
    }
};

REGISTER_SUITE(TryItPageTest);

} // namespace headscope::test

#include "tryitpagetest.moc"
