#include "tests/support/plantedmodel.h"
#include "tests/support/studydriver.h"
#include "widgets/elidinglabel.h"
#include "widgets/pageheader.h"
#include "widgets/plots/chartplot.h"

#include <QAbstractSpinBox>
#include <QAccessible>
#include <QTabBar>
#include <QTableView>

namespace headscope::test {
namespace {

QString nameOf(const QWidget* widget) {
    return widget->metaObject()->className() + (' ' + widget->objectName()) + " in " +
           widget->parentWidget()->metaObject()->className();
}

/// Controls that a screen reader could not name, or that Tab never reaches.
QStringList faultsIn(const QWidget& root) {
    QStringList faults;
    for (auto* widget : root.findChildren<QWidget*>()) {
        const auto* parent = widget->parentWidget();
        const bool isPart = widget->focusProxy() != nullptr || qobject_cast<const QComboBox*>(parent) != nullptr ||
                            qobject_cast<const QAbstractSpinBox*>(parent) != nullptr ||
                            qobject_cast<const QLineEdit*>(parent) != nullptr ||
                            qobject_cast<const QTabBar*>(parent) != nullptr || widget->inherits("QTableCornerButton");
        if (!widget->isVisible() || isPart)
            continue;
        if (const auto* label = qobject_cast<QLabel*>(widget);
            label && label->buddy() && label->text().contains('&') && label->buddy()->focusPolicy() == Qt::NoFocus)
            faults << "dead shortcut: " + label->text();
        const bool takesTab = (widget->focusPolicy() & Qt::TabFocus) != 0;
        if (!takesTab &&
            (qobject_cast<QAbstractButton*>(widget) != nullptr || qobject_cast<QComboBox*>(widget) != nullptr))
            faults << "unreachable: " + nameOf(widget);
        const auto* accessible = QAccessible::queryAccessibleInterface(widget);
        // A box gives its choice as its name, so its label has to be looked for.
        const bool isNamed =
            qobject_cast<QComboBox*>(widget) != nullptr
                ? !widget->accessibleName().isEmpty() || !accessible->relations(QAccessible::Label).isEmpty()
                : !accessible->text(QAccessible::Name).isEmpty();
        if (takesTab && !isNamed)
            faults << "unnamed: " + nameOf(widget);
    }
    return faults;
}

/// Texts that are cut, buttons that are squeezed, and widgets that overlap or leave their parent.
QStringList clippingIn(const QWidget& root) {
    QStringList faults;
    for (auto* widget : root.findChildren<QWidget*>()) {
        const auto* parent = widget->parentWidget();
        if (!widget->isVisible() || widget->isWindow() || widget->objectName() == "messages")
            continue;
        if (const auto* label = dynamic_cast<ElidingLabel*>(widget); label && label->isElided())
            faults << "cut: " + nameOf(label) + ": " + label->text();
        if (qobject_cast<QPushButton*>(widget) &&
            widget->width() < widget->fontMetrics().horizontalAdvance(widget->property("text").toString()))
            faults << "squeezed: " + nameOf(widget);
        if (!parent->layout() || parent->isWindow())
            continue;
        if (!parent->rect().contains(widget->geometry()))
            faults << "outside: " + nameOf(widget);
        for (const auto* other : parent->findChildren<QWidget*>(Qt::FindDirectChildrenOnly))
            if (other > widget && other->isVisible() && !other->isWindow() && other->objectName() != "messages" &&
                other->geometry().intersects(widget->geometry()))
                faults << "overlap: " + nameOf(widget) + " and " + nameOf(other);
    }
    return faults;
}

QStringList faultsOfEveryPage(Driver& user) {
    QStringList faults;
    std::set<std::pair<int, int>> corners;
    for (auto* page : user.pages()) {
        user.showPage(page);
        QTest::qWait(20);
        user.settle();
        for (const auto& fault : faultsIn(user.window) + clippingIn(user.window))
            faults << page->objectName() + ", " + fault;
        // 768 rows, less a title bar and a panel.
        if (const auto least = user.window.minimumSizeHint(); least.width() > 1366 || least.height() > 700)
            faults << QString("%1 needs %2x%3").arg(page->objectName()).arg(least.width()).arg(least.height());
        const auto* primary = page->findChild<PageHeader*>()->primary();
        const auto corner = primary->mapTo(&user.window, primary->rect().topRight());
        corners.insert({corner.x(), corner.y()});
        for (const auto* label : page->findChildren<QLabel*>())
            if (label->isVisible() && label->text().contains(QRegularExpression(R"((^|[ (])--[a-z])")))
                faults << "names a flag: " + label->text();
    }
    if (corners.size() > 1)
        faults << "the primary button moves";
    return faults;
}

} // namespace

/// That all fits 1366 by 768, stays in place, and can be reached by keyboard and screen reader.
class LayoutTest : public QObject {
    Q_OBJECT

private slots:
    void beforeAnyAnalysisNothingClipsAndNoPageHasEmptyAxes_data() {
        QTest::addColumn<QString>("family");
        QTest::addColumn<bool>("hasData");
        QTest::newRow("translator") << "t5" << true;
        QTest::newRow("language model without data") << "gpt2" << false;
    }
    void beforeAnyAnalysisNothingClipsAndNoPageHasEmptyAxes() {
        QFETCH(const QString, family);
        QFETCH(const bool, hasData);
        Driver user;
        auto faults = faultsIn(user.window) + clippingIn(user.window);
        const auto request = Fixture(family).request;
        user.launch(hasData ? request : OpenRequest{request.model});
        faults << faultsOfEveryPage(user);
        for (auto* page : user.pages()) {
            user.showPage(page);
            for (const auto* plot : page->findChildren<ChartPlot*>())
                if (plot->isVisible())
                    faults << "empty: " + nameOf(plot);
        }
        for (const auto& keys : {"Ctrl+O", "Ctrl+D", "Ctrl+E", "Ctrl+Shift+E", "Ctrl+,", "Ctrl+K", "F1"}) {
            QTest::keySequence(&user.window, QKeySequence(keys));
            user.awaitPreviews();
            QTest::qWait(20);
            auto* dialog = user.find<QDialog>();
            faults << faultsIn(*dialog) << clippingIn(*dialog);
            QVERIFY(dialog->minimumSizeHint().height() <= 700);
            dialog->reject();
            user.activate();
        }
        faults.removeDuplicates();
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
    }

    void withEveryResultNothingClips() {
        ONLY_IN_SECOND_TIER();
        const PruningSets sets("t5");
        PruningDriver user(sets);
        analyseEverything(user);
        auto faults = faultsOfEveryPage(user);
        user.press("saveHeatmap");
        QTest::qWait(20);
        faults << faultsIn(*user.find<QDialog>()) << clippingIn(*user.find<QDialog>());
        faults.removeDuplicates();
        QVERIFY2(faults.isEmpty(), qPrintable(faults.join('\n')));
    }

    void nothingShiftsTheMapsUnderThePointer() {
        const PruningSets sets;
        Driver user;
        user.launch(sets.reported);
        const auto place = [&user] {
            QTest::qWait(150);
            const auto cell = user.heatmap("confidence")->cellRect(encoderHead(2, 3));
            return QRect(user.heatmap("confidence")->mapTo(&user.window, cell.topLeft()), cell.size());
        };
        const auto before = place();
        const std::vector<std::function<void()>> changes{
            [&] { user.click(encoderHead(0, 1)); },
            [&] { emit user.desk().notices.failed(QString("A long message. ").repeated(40)); },
            [&] { user.choose("metric", "Agreement"); },
            [&] { user.choose("headFilter", "Positional"); },
            [&] { user.press("run"); },
            [&] { user.desk().opener.addSet(sets.calibration); },
            [&] { user.desk().refitter.refit(); }};
        for (const auto& change : changes) {
            change();
            QCOMPARE(place(), before);
            user.settle();
            QCOMPARE(place(), before);
        }
    }

    void aModelOf32By32HeadsStaysReadableAndClickable() {
        const Scratch scratch;
        auto request = Fixture("gpt2").request;
        request.model = squareGpt2(scratch, 32);
        request.data.limit = 2;
        Driver user;
        user.launch(request);
        auto* map = user.heatmap();
        QVERIFY(map->isVisible() && clippingIn(user.window).isEmpty());
        QCOMPARE(user.find<QTableView>("headTable")->model()->rowCount(), 1024);
        map->disconnect();
        std::vector<HeadId> toggled;
        connect(map, &HeatmapView::headsToggled, [&toggled](const auto& heads) { toggled = heads; });
        for (const auto head : user.info().layout.heads()) {
            QCOMPARE_GE(std::min(map->cellRect(head).height(), map->cellRect(head).width()), 11);
            QTest::mouseClick(map, Qt::LeftButton, {}, map->cellRect(head).center());
            QVERIFY(toggled == std::vector{head});
        }
    }
};

REGISTER_SUITE(LayoutTest);

} // namespace headscope::test

#include "layouttest.moc"
