#include "app/gui/pages/examples/sentencedetail.h"
#include "app/gui/pages/examples/sentencemodel.h"
#include "app/gui/pages/examples/sentencesaver.h"
#include "app/gui/pages/examples/sentenceview.h"
#include "tests/support/driver.h"
#include "tests/support/sentencerows.h"

#include <QHeaderView>
#include <QScrollBar>
#include <QSignalSpy>
#include <QTextBlock>
#include <QThread>
#include <ctime>

namespace headscope::test {
namespace {

void awaitArrangement(const SentenceModel& model) {
    QVERIFY(QTest::qWaitFor([&model] { return model.isSettled(); }, patience));
}

int columnOf(const SentenceModel& model, SentenceField field) {
    const auto& columns = model.table().columns();
    return static_cast<int>(std::ranges::find(columns, field, &SentenceColumn::field) - columns.begin());
}

QString cell(const SentenceModel& model, int row, SentenceField field, int role = Qt::DisplayRole) {
    return model.index(row, columnOf(model, field)).data(role).toString();
}

void clickHeading(SentenceView& view, int column) {
    const auto* header = view.horizontalHeader();
    QTest::mouseClick(header->viewport(), Qt::LeftButton, {},
                      {header->sectionViewportPosition(column) + header->sectionSize(column) / 2, 5});
}

/// The view alone, on rows that no model made.
struct SentenceBench {
    explicit SentenceBench(const std::vector<std::string>& sources) : info(translationsOf(sources)) {
        view.resize(1340, 640);
        view.show();
    }

    /// Every `step`th example from `first` on, each with its index as its damage.
    void finish(int first, int step) {
        SentenceReport report;
        for (int index = first; index < std::ssize(info->examples); index += step)
            report.rows.push_back(translatedRow(index, index, "old", "new"));
        add(std::move(report));
        awaitArrangement(model);
    }

    void add(SentenceReport report) {
        auto table = model.latest();
        table.add(std::move(report));
        model.advance(std::move(table));
    }

    std::shared_ptr<WorkspaceInfo> info;
    SentenceModel model;
    SentenceView view{model};
};

class ExamplesDriver : public Driver {
public:
    ExamplesDriver(const Fixture& fixture, const QString& off) {
        launch(fixture.request, off);
        goTo("Examples");
        awaitRows();
    }

    SentenceView& view() { return *window.findChild<SentenceView*>(); }
    SentenceModel& model() { return *window.findChild<SentenceModel*>(); }
    void awaitRows() {
        settle();
        awaitArrangement(model());
    }
};

/// The processor time that this thread spends between two looks, which a busy machine does not lengthen.
class StallMeter {
public:
    void look() {
        timespec time{};
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
        const double now = 1e3 * static_cast<double>(time.tv_sec) + 1e-6 * static_cast<double>(time.tv_nsec);
        if (m_last > 0)
            m_longest = std::max(m_longest, now - m_last);
        m_last = now;
    }
    double longestMilliseconds() const { return m_longest; }

private:
    double m_last = 0;
    double m_longest = 0;
};

std::string germanSentence(int number) {
    return concat("Die alte Brücke über den Fluß ", std::int64_t{number} * 7919 % 100'003,
                  " bleibt bis Ende März für den gesamten Verkehr gesperrt, sagte ein Sprecher der Stadt.");
}

} // namespace

class ExamplesPageTest : public QObject {
    Q_OBJECT

private slots:
    void itListsTheOriginalsOutputsAndThenAMasksDamage() {
        const Fixture fixture("bert");
        ExamplesDriver driver(fixture, {});
        auto& model = driver.model();
        QCOMPARE(model.rowCount(), 48);
        QCOMPARE(columnOf(model, SentenceField::After), model.columnCount());
        QCOMPARE(cell(model, 3, SentenceField::Before).toStdString(), texts(fixture.expected["dense"]["outputs"])[3]);

        driver.desk().document.setMaskFromText(toQString(fixture.expected["masked"]["off"].text()), "mask");
        driver.awaitRows();
        VERIFY_CONTAINS(driver.text("sentenceStatus"), "damage: drop in the right label's probability");
        const auto outputs = texts(fixture.expected["masked"]["outputs"]);
        for (int row = 0; row < model.rowCount(); ++row) {
            QCOMPARE(cell(model, row, SentenceField::After).toStdString(), outputs[model.exampleAt(row)]);
            const auto damageAt = [&model](int at) { return *model.table().row(model.exampleAt(at))->damage; };
            QVERIFY(row == 0 || damageAt(row - 1) >= damageAt(row));
        }
        driver.choose("sentenceFilter", "Right to wrong");
        awaitArrangement(model);
        QVERIFY(model.rowCount() > 0 && model.rowCount() < model.table().changed());
        for (int row = 0; row < model.rowCount(); ++row) {
            QCOMPARE(cell(model, row, SentenceField::Before), cell(model, row, SentenceField::Reference));
            QVERIFY(cell(model, row, SentenceField::After) != cell(model, row, SentenceField::Reference));
        }
        driver.press("showClasses");
        QCOMPARE(driver.find<QTableView>("classes")->model()->rowCount(), 3);
        QCOMPARE(driver.text("classCaption"), "Over all 48 examples");
    }

    void anEarlierMasksFiguresGoAtOnceAndCancelLeavesRowsPending() {
        ExamplesDriver driver(Fixture("bert"), "enc.1.*");
        auto& desk = driver.desk();
        driver.press("showClasses");
        desk.document.toggleHeads({encoderHead(0, 1)});
        QCOMPARE(cell(driver.model(), 0, SentenceField::Damage), "pending");
        QCOMPARE(cell(driver.model(), 0, SentenceField::After), "…");
        QCOMPARE(driver.find<QTableView>("classes")->model()->index(0, 2).data().toString(), "…");
        while (desk.activities.shown())
            desk.activities.cancelShown();
        driver.awaitRows();
        VERIFY_CONTAINS(driver.text("sentenceStatus"), "Stopped at 0 of 48");
        driver.press("resumeSentences");
        driver.awaitRows();
        VERIFY_CONTAINS(driver.text("sentenceStatus"), "All 48 done");
        QVERIFY(!driver.sees("resumeSentences"));
    }

    void pickingARowMakesItCurrentAndEnterShowsIt() {
        ExamplesDriver driver(Fixture("gpt2"), "dec.1.*");
        auto& desk = driver.desk();
        auto& view = driver.view();
        QSignalSpy requests(&desk.focus, &Focus::exampleRequested);
        QTest::mouseClick(view.viewport(), Qt::LeftButton, {}, view.visualRect(driver.model().index(1, 2)).center());
        const int example = driver.model().exampleAt(1);
        QCOMPARE(desk.focus.currentExample(), example);
        VERIFY_CONTAINS(driver.find<SentenceDetail>()->toPlainText(), toQString(driver.info().examples[example].text));
        QVERIFY(requests.isEmpty());
        QTest::keyClick(&view, Qt::Key_Down);
        QTest::keyClick(&view, Qt::Key_Return);
        QCOMPARE(requests.size(), 1);
        QCOMPARE(requests.front().front().toInt(), driver.model().exampleAt(2));
    }

    void aSliceListsOnlyItsExamples() {
        ExamplesDriver driver(Fixture("bert"), "enc.1.*");
        const auto slice = slicesOf(driver.info(), "length").back();
        driver.choose("exampleSliceKey", "By length");
        driver.choose("exampleSlice", toQString(slice.name));
        clickHeading(driver.view(), 0);
        awaitArrangement(driver.model());
        std::vector<int> listed(driver.model().rowCount());
        for (int row = 0; auto& example : listed)
            example = driver.model().exampleAt(row++);
        QCOMPARE(listed, slice.examples);
    }

    void eachHeadsPartInAnExampleIsItsDamageInTheWholeTable_data() {
        QTest::addColumn<QString>("family");
        QTest::addColumn<QString>("off");
        QTest::newRow("classifier") << "bert"
                                    << "enc.0.1,enc.1.2,enc.2.0";
        QTest::newRow("translator") << "t5"
                                    << "enc.0.1,dec.1.2,cross.0.0";
        QTest::newRow("language model") << "gpt2"
                                        << "dec.0.1,dec.1.2,dec.2.0";
    }
    void eachHeadsPartInAnExampleIsItsDamageInTheWholeTable() {
        QFETCH(const QString, family);
        QFETCH(const QString, off);
        ExamplesDriver driver(Fixture(family), off);
        auto& desk = driver.desk();
        const int worst = driver.model().exampleAt(0);
        QCOMPARE(desk.focus.currentExample(), worst);
        QTest::keyClick(&driver.view(), Qt::Key_Return);
        driver.settle();
        const auto blame = *desk.blame.result();
        QCOMPARE(driver.text("attentionTitle"), toQString(blame.heads.front().head.name()) + ", edited");

        driver.goTo("Examples");
        const auto all = desk.document.mask();
        const auto damageUnder = [&](const HeadMask& mask) {
            desk.document.changeMask(mask, "mask");
            driver.awaitRows();
            return *driver.model().table().row(worst)->damage;
        };
        VERIFY_CLOSE(blame.damage, damageUnder(all), 1e-4);
        QCOMPARE(blame.heads.size(), 3U);
        for (const auto& [head, alone, repaired] : blame.heads) {
            auto others = all;
            others.setOff(head, false);
            VERIFY_CLOSE(alone, damageUnder(HeadMask({head})), 1e-4);
            VERIFY_CLOSE(repaired, blame.damage - damageUnder(others), 1e-4);
        }
        QVERIFY(!desk.blame.result());
    }

    void aHiddenPageWaitsToBeShown() {
        ExamplesDriver driver(Fixture("bert"), {});
        driver.goTo("Try it");
        driver.click(encoderHead(0, 1));
        driver.awaitRows();
        QCOMPARE(driver.model().table().done(), 0);
        driver.goTo("Examples");
        driver.awaitRows();
        QCOMPARE(driver.model().table().done(), 48);
    }

    void theTableSavesAsListedButNeverOverAnInput() {
        const Scratch scratch;
        Fixture fixture("bert");
        const auto original = readFile(fixture.request.data.path);
        fixture.request.data.path = scratch.write("data.tsv", original);
        ExamplesDriver driver(fixture, "enc.1.*");
        driver.enter("sentenceSearch", "THE ");
        clickHeading(driver.view(), 0);
        awaitArrangement(driver.model());
        auto* saver = driver.find<SentenceSaver>();
        saver->save(SentenceSaver::Content::Rows, scratch.path("rows.csv").c_str());
        saver->save(SentenceSaver::Content::Classes, scratch.path("classes.csv").c_str());
        saver->save(SentenceSaver::Content::Rows, scratch.path("data.tsv").c_str());
        QTRY_VERIFY_WITH_TIMEOUT(driver.message().contains("is one of the inputs"), patience);
        QTRY_VERIFY_WITH_TIMEOUT(fs::exists(scratch.path("classes.csv")), patience);
        QCOMPARE(readFile(scratch.path("data.tsv")), original);
        const auto rows = readLines(scratch.path("rows.csv"));
        QCOMPARE(std::ssize(rows), driver.model().rowCount() + 1);
        QVERIFY(rows.size() < 48 && rows[1].starts_with("1,"));
        QCOMPARE(readLines(scratch.path("classes.csv")).size(), 4U);
    }

    void markupStaysTextAndChangesAreMarkedByShape() {
        SentenceBench bench({"<b>bold</b> &amp;"});
        bench.model.setTable({bench.info, true});
        bench.add({{translatedRow(0, 1, "😀 ein <i> Haus", "😀 ein <i> Boot")}});
        awaitArrangement(bench.model);
        QTextDocument toolTip;
        toolTip.setHtml(cell(bench.model, 0, SentenceField::Text, Qt::ToolTipRole));
        QCOMPARE(toolTip.toPlainText(), "<b>bold</b> &amp;");
        SentenceDetail detail;
        detail.showRow(bench.model.table(), 0);
        VERIFY_CONTAINS(detail.toPlainText(), "<b>bold</b> &amp;");
        QString struck, underlined;
        for (auto block = detail.document()->begin(); block.isValid(); block = block.next()) {
            for (const auto& [start, length, format] : block.textFormats()) {
                struck += format.fontStrikeOut() ? block.text().mid(start, length) : QString();
                underlined += format.fontUnderline() ? block.text().mid(start, length) : QString();
            }
        }
        QCOMPARE(struck, "Haus");
        QCOMPARE(underlined, "Boot");
    }

    void rightToLeftTextStartsAtTheRight() {
        SentenceBench bench({"שלום", "Hello"});
        bench.model.setTable({bench.info, false});
        bench.view.setCurrentExample(-1);
        awaitArrangement(bench.model);
        const auto hasInkAtTheRight = [&bench](int row) {
            auto area = bench.view.visualRect(bench.model.index(row, columnOf(bench.model, SentenceField::Text)));
            area.setLeft(area.center().x());
            const auto image = bench.view.viewport()->grab(area).toImage();
            auto blank = image;
            blank.fill(image.pixelColor(0, 0));
            return image != blank;
        };
        QVERIFY(hasInkAtTheRight(0));
        QVERIFY(!hasInkAtTheRight(1));
    }

    void thePickAndThePlaceSurviveArrivingRowsAndASearch() {
        SentenceBench bench(std::vector<std::string>(1000, "text"));
        auto& model = bench.model;
        auto& view = bench.view;
        model.setTable({bench.info, true});
        bench.finish(0, 2);
        view.verticalScrollBar()->setValue(200);
        view.selectRow(203);
        const int example = model.exampleAt(203);
        const int place = view.rowViewportPosition(203);
        const QSignalSpy picks(&view, &SentenceView::examplePicked);

        bench.finish(1, 2);
        QCOMPARE(model.rowOf(example), 407);
        QCOMPARE(view.currentIndex().row(), 407);
        QCOMPARE(view.rowViewportPosition(407), place);
        model.setQuery({"nowhere"});
        awaitArrangement(model);
        QCOMPARE(view.verticalHeader()->count(), 0);
        model.setQuery({});
        awaitArrangement(model);
        QCOMPARE(view.verticalHeader()->count(), 1000);
        QCOMPARE(view.selectionModel()->selectedRows().value(0).row(), 407);
        QVERIFY(picks.isEmpty());
    }

    void aHundredThousandRowsDoNotStallTheWindow() {
        constexpr int rows = 100'000, rowsPerReport = 500;
        std::vector<std::string> sources(rows);
        std::vector<SentenceReport> reports(rows / rowsPerReport);
        for (int index = 0; index < rows; ++index) {
            sources[index] = germanSentence(index);
            reports[index % reports.size()].rows.push_back(
                translatedRow(index, index * 31 % 997, sources[index], germanSentence(index + 1)));
        }
        SentenceBench bench(sources);
        auto& model = bench.model;
        // Fonts load at the first painting, whatever the table's size.
        model.setTable({translationsOf({sources[0]}), true});
        bench.view.grab();

        StallMeter meter;
        const auto turn = [&] {
            QCoreApplication::processEvents();
            meter.look();
        };
        const auto settle = [&] {
            for (turn(); !model.isSettled(); turn())
                QThread::msleep(2);
            turn();
        };
        meter.look();
        model.setTable({bench.info, true});
        for (auto& report : reports) {
            bench.add(std::move(report));
            turn();
        }
        settle();
        QCOMPARE(cell(model, 0, SentenceField::Damage), "996.0");
        for (const int row : {50'000, 50'020, rows}) {
            bench.view.verticalScrollBar()->setValue(row);
            settle();
        }
        clickHeading(bench.view, columnOf(model, SentenceField::After));
        settle();
        VERIFY_CONTAINS(cell(model, 0, SentenceField::After), "Fluß 1 ");
        for (const char* search : {"F", "FLUSS", "FLUSS 4242 "}) {
            model.setQuery({search});
            turn();
        }
        settle();
        QCOMPARE(model.rowCount(), 2);
        model.setQuery({});
        settle();
        model.setTable({bench.info, true});
        settle();
        QCOMPARE(model.rowCount(), rows);
        qInfo("Longest stall: %.1f ms", meter.longestMilliseconds());
        QVERIFY(meter.longestMilliseconds() < 150);
    }
};

REGISTER_SUITE(ExamplesPageTest);

} // namespace headscope::test

#include "examplespagetest.moc"
