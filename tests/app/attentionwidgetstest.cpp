#include "app/gui/controls/tokenlabel.h"
#include "app/gui/pages/tryit/attentionlines.h"
#include "app/gui/pages/tryit/attentionview.h"
#include "app/gui/pages/tryit/headthumbnails.h"
#include "tests/support/suite.h"

#include <QRandomGenerator>
#include <QTextLayout>
#include <QVBoxLayout>
#include <ctime>

namespace headscope::test {
namespace {

constexpr int manyTokens = 512;
/// Many times what a frame takes, and counted in processor time, so that a busy machine passes.
constexpr double slowestFrameMilliseconds = 150;

template <typename Weight>
AttentionGrid plantedGrid(int tokens, Weight weightOf) {
    std::vector<Word> words;
    std::vector<float> weights;
    for (int query = 0; query < tokens; ++query) {
        words.push_back({"token" + std::to_string(query), query});
        for (int key = 0; key < tokens; ++key)
            weights.push_back(weightOf(query, key));
    }
    return {words, words, {tokens, tokens, std::move(weights)}};
}

AttentionGrid noisyGrid() {
    QRandomGenerator random(1);
    return plantedGrid(manyTokens, [&random](int, int) { return static_cast<float>(random.generateDouble()); });
}

HeadLayout gridLayoutOf(int layers, int heads) {
    HeadLayout layout;
    for (int layer = 0; layer < layers; ++layer)
        layout.addLayer({AttentionKind::Decoder, layer}, heads);
    return layout;
}

void show(QWidget& widget, QSize size) {
    widget.resize(size);
    widget.show();
    QVERIFY(QTest::qWaitForWindowExposed(&widget));
    QTest::qWait(20);
}

/// Processor time of this thread for a change, the repaint that it queues and the copy to the screen.
template <typename Change>
double frameMilliseconds(QWidget& widget, Change change) {
    const auto now = [] {
        timespec time{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
    };
    const double start = now();
    change();
    QCoreApplication::processEvents();
    widget.repaint();
    return now() - start;
}

/// Zooms in through 12 steps, panning at each. Every frame must differ from the last.
template <typename Step>
void verifySmooth(QWidget& widget, Step step) {
    std::vector<double> frames(12);
    for (auto& frame : frames) {
        const auto last = widget.grab().toImage();
        frame = frameMilliseconds(widget, step);
        QVERIFY(widget.grab().toImage() != last);
    }
    std::ranges::sort(frames);
    qInfo("median frame %.1f ms, slowest %.1f ms", frames[frames.size() / 2], frames.back());
    QVERIFY(frames.back() < slowestFrameMilliseconds);
}

} // namespace

/// The attention widgets on planted weights.
class AttentionWidgetsTest : public QObject {
    Q_OBJECT

private slots:
    void zoomsAndPansAMatrixOf512TokensSmoothly() {
        AttentionView view;
        view.setAttention(noisyGrid(), {});
        show(view, {900, 640});
        verifySmooth(view, [&view] { view.zoom(1.2, view.view().bottomRight()); });
    }

    void zoomsAndPansTheLinesOf512TokensSmoothly() {
        AttentionLines view;
        view.setAttention(noisyGrid(), {});
        show(view, {900, 640});
        QCOMPARE(std::ssize(view.lines()), AttentionLines::mostLines);
        QVERIFY(view.lines().front().weight > 0.99F);
        verifySmooth(view, [&view] { view.zoom(1.2, 0.8); });
    }

    void keepsAColumnThinnerThanAPixelVisible() {
        AttentionView view;
        show(view, {320, 220});
        for (const int column : {200, 201, 202, 203}) {
            view.setAttention(plantedGrid(manyTokens, [=](int, int key) { return key == column ? 1.0F : 0.0F; }), {});
            QTest::qWait(20);
            const auto image = view.grab().toImage();
            const auto cell = view.cellRect(300, column).center().toPoint();
            int brightest = 0;
            for (int x = cell.x() - 2; x <= cell.x() + 2; ++x)
                brightest = std::max(brightest, qGreen(image.pixel(x, cell.y())));
            QVERIFY(brightest > 200);
        }
    }

    void showsOnlyTheLinesOfAClickedToken() {
        AttentionLines view;
        view.setAttention(plantedGrid(6, [](int query, int key) { return key == query / 2 ? 1.0F : 0.0F; }), {});
        show(view, {600, 240});
        QCOMPARE(view.lines().size(), 6U);
        QTest::mouseClick(&view, Qt::LeftButton, {}, view.positionOf({false, 5}));
        QCOMPARE(view.lines().size(), 1U);
        QCOMPARE(view.lines().front().key, 2);
        QTest::mouseClick(&view, Qt::LeftButton, {}, view.positionOf({true, 1}));
        QCOMPARE(view.lines().size(), 2U);
        QCOMPARE(view.lines().front().query / 2, 1);
    }

    void preparesLargeThumbnailsAFewAtATime() {
        HeadThumbnails view;
        view.setHeadLayout(gridLayoutOf(12, 12));
        show(view, {700, 640});
        auto grid = noisyGrid();
        const auto source = [&grid](HeadId) { return grid; };
        double slowest = frameMilliseconds(view, [&] { view.setSource(source, "after", false); });
        QVERIFY(view.preparedCount() < 144);
        int frames = 1;
        for (; !view.isComplete() && frames < 10'000; ++frames)
            slowest = std::max(slowest, frameMilliseconds(view, [] {}));
        qInfo("%d frames, slowest %.1f ms", frames, slowest);
        QCOMPARE(view.preparedCount(), 144);
        QVERIFY(slowest < slowestFrameMilliseconds);
    }

    void keepsEachOf1024HeadsLargeEnoughToClick() {
        HeadThumbnails view;
        const auto layout = gridLayoutOf(32, 32);
        view.setHeadLayout(layout);
        view.setSource([](HeadId) { return plantedGrid(8, [](int, int) { return 0.125F; }); }, "after", false);
        show(view, {400, 200});
        QTRY_VERIFY(view.isComplete());
        QVERIFY(view.preparedCount() < 200);
        HeadId chosen;
        connect(&view, &HeadThumbnails::headChosen, [&chosen](HeadId head) { chosen = head; });
        for (const auto head : layout.heads()) {
            view.setCurrentHead(head);
            QVERIFY(view.cellRect(head).width() >= 14 && view.cellRect(head).height() >= 20);
            QMouseEvent press(QEvent::MouseButtonPress, view.cellRect(head).center(), QPointF(), Qt::LeftButton,
                              Qt::LeftButton, {});
            QCoreApplication::sendEvent(&view, &press);
            QCOMPARE(chosen.name(), head.name());
        }
    }

    void showsTheLastLayerWhenFirstSeenInATallSpace() {
        QWidget page;
        auto* view = new HeadThumbnails;
        (new QVBoxLayout(&page))->addWidget(view);
        view->setHeadLayout(gridLayoutOf(12, 12));
        page.resize(380, 700);
        page.show();
        QTest::qWait(20);
        QVERIFY(view->height() < 600);
        QVERIFY(view->cellRect({{AttentionKind::Decoder, 11}, 0}).bottom() <= view->height());
    }

    void crossesOutAnOffHead() {
        HeadThumbnails view;
        const auto layout = gridLayoutOf(2, 2);
        view.setHeadLayout(layout);
        view.setSource([](HeadId) { return plantedGrid(4, [](int, int) { return 0.25F; }); }, "after", false);
        view.setHeadMask(HeadMask::parse("dec.1.1", layout));
        show(view, {300, 200});
        QTRY_VERIFY(view.isComplete());
        const auto image = view.grab().toImage();
        const auto isPlain = [&](int index) {
            const auto centre = view.cellRect({{AttentionKind::Decoder, 1}, index}).center().toPoint();
            return image.pixel(centre) == image.pixel(centre + QPoint(12, 0));
        };
        QVERIFY(isPlain(0));
        QVERIFY(!isPlain(1));
    }

    void givesEachTokenItsOwnDirection() {
        // The space belongs on the right of a Hebrew word, and the word stays left of what follows it.
        const auto text = tokenLabel("▁שלום") + " → " + tokenLabel("עולם");
        QTextLayout layout(text);
        QTextOption option;
        option.setTextDirection(Qt::LeftToRight);
        layout.setTextOption(option);
        layout.beginLayout();
        const auto line = layout.createLine();
        layout.endLayout();
        const auto xOf = [&](const QString& part) { return line.cursorToX(static_cast<int>(text.indexOf(part)) + 1); };
        QVERIFY(xOf("_") > xOf("ל"));
        QVERIFY(xOf("_") < xOf("ע"));
    }

    void spellsOutWhatHasNoShapeAndCutsBetweenCharacters() {
        QCOMPARE(tokenLabel("a\xE2\x80\xAE\x01"), "a\\u202E\\u0001");
        QCOMPARE(tokenLabel("😀😀😀", 3), "😀😀😀");
        QCOMPARE(tokenLabel("😀😀😀😀", 3), "😀😀…");
    }
};

REGISTER_SUITE(AttentionWidgetsTest);

} // namespace headscope::test

#include "attentionwidgetstest.moc"
