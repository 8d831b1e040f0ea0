#include "engine/core/errors.h"
#include "engine/report/htmlpage.h"
#include "tests/support/suite.h"
#include "widgets/figures/figurefile.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/figures/htmlpdf.h"
#include "widgets/look.h"
#include "widgets/plots/heatmapview.h"

#include <QFileDialog>
#include <QLabel>
#include <QPushButton>
#include <QTemporaryDir>
#include <QTextBlock>
#include <QTextTable>
#include <QXmlStreamReader>

namespace headscope::test {
namespace {

HeadId cell(int layer, int index) {
    return {{AttentionKind::Encoder, layer}, index};
}

QByteArray contentOf(const QString& path) {
    QFile file(path);
    return file.open(QIODevice::ReadOnly) ? file.readAll() : QByteArray();
}

/// A dark-themed heatmap of two layers, with scores from -2 to 1.
struct SignedHeatmap : HeatmapView {
    SignedHeatmap() {
        setPalette({QColor(0x303030), QColor(0x202020)});
        HeadLayout heads;
        HeadScores changes;
        for (int layer = 0; layer < 2; ++layer) {
            heads.addLayer(cell(layer, 0).layer, 4);
            for (int index = 0; index < 4; ++index)
                changes.set(cell(layer, index), index - 2);
        }
        setHeadLayout(heads);
        setScores(changes, "change in BLEU", ColourMap::RedBelowZero);
        setSignificance({{cell(1, 0), Significance::Corrected}, {cell(1, 1), Significance::Raw}});
        setBadges({{cell(1, 3), "PS"}});
        resize(400, 260);
        show();
        QTest::qWait(30);
    }

    Figure labelled() {
        auto result = figure();
        result.title = "<b>Sweep</b> & more\x01";
        result.caveat = "=Partial";
        return result;
    }
    QColor colourAt(HeadId head) { return grab().toImage().pixelColor(cellRect(head).center()); }
    void click(const QPoint& point, Qt::KeyboardModifiers keys = {}) {
        QTest::mouseClick(this, Qt::LeftButton, keys, point);
    }
};

} // namespace

class FigureTest : public QObject {
    Q_OBJECT

    QTemporaryDir m_folder;

private slots:
    void divergingScaleIsWhiteAtZeroAndRedOnTheHarmfulSide() {
        SignedHeatmap view;
        QCOMPARE(view.colourAt(cell(0, 0)), QColor(0xB2182B));
        QVERIFY(view.colourAt(cell(0, 2)).lightness() > 240);
        QVERIFY(view.colourAt(cell(0, 3)).blue() > view.colourAt(cell(0, 3)).red());
        view.setScores(view.scores(), "change in loss", ColourMap::RedAboveZero);
        QTest::qWait(30);
        QCOMPARE(view.colourAt(cell(0, 0)), QColor(0x2166AC));
    }

    void significanceIsBlackOrWhiteAsInTheLegend() {
        SignedHeatmap view;
        QCOMPARE(view.colourAt(cell(1, 0)), QColor(Qt::black));
        QCOMPARE(view.colourAt(cell(1, 1)), QColor(Qt::white));
    }

    void modifiersSelectAndBadgesAnswerWithoutToggling() {
        SignedHeatmap view;
        int toggles = 0;
        std::optional<HeadId> badge;
        connect(&view, &HeatmapView::headsToggled, [&] { ++toggles; });
        connect(&view, &HeatmapView::badgeClicked, [&](HeadId head) { badge = head; });
        connect(&view, &HeatmapView::selectionEdited, &view, &HeatmapView::setSelection);
        view.click({8, view.cellRect(cell(0, 0)).center().y()}, Qt::ShiftModifier);
        view.click(view.cellRect(cell(0, 1)).center(), Qt::ControlModifier);
        QVERIFY(view.selection() == std::set({cell(0, 0), cell(0, 2), cell(0, 3)}));
        view.click(view.badgeRect(cell(1, 3)).center());
        QVERIFY(badge == cell(1, 3));
        QCOMPARE(toggles, 0);
        view.click(view.cellRect(cell(1, 3)).center());
        QCOMPARE(toggles, 1);
        QTest::keyClick(&view, Qt::Key_Escape);
        QVERIFY(view.selection().empty());
    }

    void middleButtonPans() {
        SignedHeatmap view;
        view.setView({0, 0, 2, 2});
        const auto from = view.cellRect(cell(0, 1)).center(), to = view.cellRect(cell(0, 0)).center();
        QTest::mousePress(&view, Qt::MiddleButton, {}, from);
        QTest::mouseMove(&view, to);
        QTest::mouseRelease(&view, Qt::MiddleButton, {}, to);
        VERIFY_CLOSE(view.view().left(), 1, 0.02);
    }

    void pngIsWhiteAt300DpiAndIgnoresFocusMarks() {
        SignedHeatmap view;
        const auto onScreen = view.grab().toImage();
        saveFigure(view.labelled(), m_folder.filePath("plain.png"));
        QCOMPARE(view.grab().toImage(), onScreen);
        const QImage image(m_folder.filePath("plain.png"));
        QCOMPARE(qRound(image.dotsPerMeterX() * 0.0254), 300);
        QCOMPARE(image.pixelColor(40, image.height() - 40), QColor(Qt::white));

        view.setCurrentHead(cell(1, 2));
        view.setHoveredHead(cell(0, 3));
        view.setSelection({cell(0, 1)});
        saveFigure(view.labelled(), m_folder.filePath("marked.png"));
        QCOMPARE(QImage(m_folder.filePath("marked.png")), image);
    }

    void svgHoldsItsWordsAsText() {
        SignedHeatmap view;
        saveFigure(view.labelled(), m_folder.filePath("figure.svg"));
        QXmlStreamReader svg(contentOf(m_folder.filePath("figure.svg")));
        QStringList words;
        while (!svg.atEnd())
            if (svg.readNext() == QXmlStreamReader::StartElement && svg.name() == u"text")
                words << svg.readElementText();
        QVERIFY2(!svg.hasError(), qPrintable(svg.errorString()));
        for (const auto* part : {"<b>Sweep</b> & more", "=Partial", "enc.1", "layer", "head", "change in BLEU", "PS"})
            VERIFY_CONTAINS(words.join('|'), part);
    }

    void aPagesDrawingsKeepTheirShapeOnPaper() {
        const QString drawing = R"(<svg width="600" height="200"><rect width="600" height="200"/></svg>)";
        QVERIFY(pdfOf(drawing.repeated(5)).contains("/Count 1\n"));
        QVERIFY(pdfOf(drawing.repeated(7)).contains("/Count 2\n"));
    }

    void headingsThatMoveToTheNextPageLoseNoDrawing() {
        QString html;
        for (int section = 0; section < 20; ++section)
            html += QString(R"(<h2>%1</h2><svg width="600" height="%2"></svg>)").arg(section).arg(300 + section) +
                    (section % 6 == 0 ? "<table><tr><td>1</td></tr></table>" : "");
        QCOMPARE(pdfOf(html).count("/Subtype /Image"), 20);
    }

    void onPaperASentenceHasALineOfItsOwn() {
        const auto sentence = std::string(50, 'a') + "<b>";
        HtmlPage page("Report", true);
        page.addView({"", CsvTable{{"example", "text", "label_before"}, {1, sentence, "POSITIVE"}}});
        QTextDocument document;
        document.setHtml(toQString(page.text()));
        const auto* table = qobject_cast<QTextTable*>(document.rootFrame()->childFrames().at(0));
        QCOMPARE(table->cellAt(0, 1).firstCursorPosition().block().text(), "label before");
        QCOMPARE(table->cellAt(2, 0).columnSpan(), 2);
        QCOMPARE(table->cellAt(2, 0).firstCursorPosition().block().text(), toQString("text: " + sentence));
    }

    void pdfIsOnePageWithEmbeddedFonts() {
        SignedHeatmap view;
        saveFigure(view.labelled(), m_folder.filePath("figure.pdf"));
        const auto pdf = contentOf(m_folder.filePath("figure.pdf"));
        QVERIFY(pdf.startsWith("%PDF") && pdf.contains("/FontFile2") && pdf.contains("/Count 1"));
        QVERIFY(!pdf.contains("DCTDecode"));
    }

    void csvCarriesTheCaveatWithoutAFormula() {
        SignedHeatmap view;
        saveFigure(view.labelled(), m_folder.filePath("figure.csv"));
        const auto lines = QString(contentOf(m_folder.filePath("figure.csv"))).remove('\r').split('\n');
        QCOMPARE(lines[0], "name,kind,layer,head,change in BLEU,off,caveat");
        QCOMPARE(lines[1], "enc.0.0,enc,0,0,-2,0,'=Partial");
    }

    void aFailureNamesTheFileAndKeepsTheOldOne() {
        SignedHeatmap view;
        const auto path = m_folder.filePath("kept.csv");
        saveFigure(view.figure(), path);
        const auto before = contentOf(path);
        QVERIFY_THROWS_EXCEPTION(InputError, saveFigure({}, path));
        QCOMPARE(contentOf(path), before);
        QVERIFY_THROWS_EXCEPTION(InputError, saveFigure(view.figure(), m_folder.filePath("figure.jpg")));

        auto* saver = new FigureSaver([&view] { return view.figure(); }, &view);
        saver->click();
        view.findChild<QPushButton*>("saveFigure")->click();
        emit view.findChild<QFileDialog*>()->fileSelected(m_folder.filePath("missing/figure.png"));
        VERIFY_CONTAINS(view.findChild<QLabel*>("figureStatus")->text(), "missing/figure.png: No such file");
    }

    void aStyleSetsTheSizeTheTypeAndTheColoursAndLeavesTheScreenAlone() {
        SignedHeatmap view;
        HeadScores scores;
        for (int index = 0; index < 4; ++index)
            scores.set(cell(1, index), index);
        view.setScores(scores, "score");
        view.setBadges({});
        QTest::qWait(30);
        const auto onScreen = view.grab().toImage();
        auto image = imageOf(view.figure(), {{3.25, 2}, 7, {}, PaperScheme::Greys});
        VERIFY_CLOSE(image.width(), 975, 2);
        VERIFY_CLOSE(image.height(), 600, 2);
        QVERIFY(image.allGray() && !imageOf(view.figure(), {}).allGray());
        QCOMPARE(view.grab().toImage(), onScreen);

        // The layer without scores is cropped, and of the words only the caveat stays.
        saveFigure(view.labelled(), m_folder.filePath("figure.svg"), {{3.25, 2}, 7, "DejaVu Serif", {}, false});
        const QString svg = contentOf(m_folder.filePath("figure.svg"));
        for (const auto* part : {">enc.1<", "=Partial", "DejaVu Serif", "width=\"82.5"})
            VERIFY_CONTAINS(svg, part);
        QVERIFY(!svg.contains(">enc.0<") && !svg.contains("Sweep"));
        saveFigure(view.figure(), m_folder.filePath("figure.svg"), {.rows = RowRange{0, 1}});
        VERIFY_CONTAINS(contentOf(m_folder.filePath("figure.svg")), ">enc.0<");
    }
};

REGISTER_SUITE(FigureTest);

} // namespace headscope::test

#include "figuretest.moc"
