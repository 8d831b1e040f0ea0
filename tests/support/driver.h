#pragma once

#include "app/gui/pages/heads/headspage.h"
#include "app/gui/shell/labpage.h"
#include "app/gui/shell/mainwindow.h"
#include "app/gui/shell/workspacepage.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"
#include "widgets/fold.h"
#include "widgets/look.h"
#include "widgets/messagebar.h"
#include "widgets/plots/heatmapview.h"

#include <QApplication>
#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPlainTextEdit>
#include <QPushButton>
#include <QStackedWidget>
#include <QTabWidget>
#include <QToolButton>
#include <QToolTip>

namespace headscope::test {

inline constexpr int patience = 60'000;

inline HeadId encoderHead(int layer, int head) {
    return {{AttentionKind::Encoder, layer}, head};
}

/// The real window on the real engine, worked through mouse and keys.
class Driver {
public:
    Driver() {
        window.resize(1366, 730);
        window.show();
        activate();
    }

    void activate() {
        window.activateWindow();
        QVERIFY(QTest::qWaitForWindowActive(&window));
    }

    /// On the page that is shown, also behind one of its tabs or folds, which is then opened.
    template <typename Widget>
    Widget* visible(const QString& name = {}, const QWidget* within = nullptr) {
        const auto widgets = (within ? within : &window)->findChildren<Widget*>(name);
        for (auto* widget : widgets)
            if (widget->isVisible())
                return widget;
        for (auto* widget : widgets)
            if (uncover(widget); widget->isVisible())
                return widget;
        return nullptr;
    }

    /// The same, or else on another page, which is then shown.
    template <typename Widget>
    Widget* find(const QString& name = {}) {
        if (auto* widget = visible<Widget>(name))
            return widget;
        for (auto* page : pages()) {
            if (page->findChild<Widget*>(name)) {
                showPage(page);
                if (auto* widget = visible<Widget>(name))
                    return widget;
            }
        }
        throw std::runtime_error("No visible widget is called " + name.toStdString());
    }

    WorkspacePage& workspace() { return *window.findChild<WorkspacePage*>(); }
    /// The first four, and those of the Lab.
    QList<QWidget*> pages() {
        auto* stack = window.findChild<QStackedWidget*>("pages");
        QList<QWidget*> all;
        for (int index = 0; stack->widget(index) != workspace().lab(); ++index)
            all << stack->widget(index);
        for (const auto& entry : workspace().lab()->entries())
            all << entry.page;
        return all;
    }
    QWidget* currentPage() {
        auto* page = window.findChild<QStackedWidget*>("pages")->currentWidget();
        return page == workspace().lab() ? workspace().lab()->current().page : page;
    }
    void showPage(QWidget* page) {
        if (page == currentPage())
            return;
        desk().focus.showPage(page);
        QApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
    }
    /// By its title on the rail or in the Lab.
    void goTo(const QString& title) {
        const auto& entries = workspace().lab()->entries();
        const auto entry = std::ranges::find(entries, title, &LabPage::Entry::title);
        entry == entries.end() ? press(title) : showPage(entry->page);
    }

    Desk& desk() { return window.desk(); }
    bool sees(const QString& name) { return visible<QWidget>(name) != nullptr; }
    /// Of a label or a field of several lines.
    QString text(const QString& name) {
        const auto* field = visible<QPlainTextEdit>(name);
        return field ? field->toPlainText() : find<QLabel>(name)->text();
    }
    QString description() {
        return find<QToolButton>("modelMenu")->toolTip() + find<QToolButton>("dataMenu")->toolTip();
    }
    QString message() { return window.findChild<MessageBar*>("messages")->text(); }
    HeatmapView* heatmap(const QString& score = "importance") {
        return workspace().heads()->findChild<QWidget*>(score)->findChild<HeatmapView*>();
    }
    const WorkspaceInfo& info() { return *window.desk().document.info(); }
    std::string mask() { return window.desk().document.mask().spelling(info().layout); }

    QStringList choices(const QString& name) {
        const auto* box = find<QComboBox>(name);
        QStringList items;
        for (int index = 0; index < box->count(); ++index)
            items << box->itemText(index);
        return items;
    }

    QString toolTip(HeadId head) {
        const auto cell = heatmap()->cellRect(head).center();
        QHelpEvent hover(QEvent::ToolTip, cell, heatmap()->mapToGlobal(cell));
        QApplication::sendEvent(heatmap(), &hover);
        return QToolTip::text();
    }

    void press(const QString& button) { QTest::mouseClick(find<QAbstractButton>(button), Qt::LeftButton); }
    void shortcut(Qt::Key key) { QTest::keyClick(&window, key, Qt::ControlModifier); }
    /// These two go to the maps and come back. Asked about changed weights, the user takes the original ones.
    void click(HeadId head, const QString& score = "importance", Qt::KeyboardModifiers keys = {}) {
        clickMap(heatmap(score), keys, [&] { return heatmap(score)->cellRect(head).center(); });
    }
    void clickRowLabel(LayerId layer) {
        clickMap(heatmap(), {}, [&] { return QPoint(8, heatmap()->cellRect({layer, 0}).center().y()); });
    }

    /// Picks the first item that starts so, as a click in the box's list does.
    void choose(const QString& name, const QString& start) {
        const auto items = choices(name);
        const auto item = std::ranges::find_if(items, [&](const QString& text) { return text.startsWith(start); });
        if (item == items.end())
            throw std::runtime_error((name + " offers no " + start + " in " + items.join('|')).toStdString());
        auto* box = find<QComboBox>(name);
        box->setCurrentIndex(static_cast<int>(item - items.begin()));
        emit box->activated(box->currentIndex());
        awaitPreviews();
    }

    void enter(const QString& name, const std::string& text) {
        if (auto* field = visible<QPlainTextEdit>(name))
            return field->setPlainText(toQString(text));
        auto* box = visible<QComboBox>(name);
        (box ? box->lineEdit() : find<QLineEdit>(name))->setText(toQString(text));
        awaitPreviews();
    }

    void typeSentence(const QString& text) {
        auto* sentence = find<QPlainTextEdit>("sentence");
        sentence->clear();
        QTest::keyClicks(sentence, text);
        QTest::keyClick(sentence, Qt::Key_Return);
        settle();
    }

    /// Presses the button that starts so, in the question of that name.
    void answer(const QString& question, const QString& start) {
        for (auto* button : find<QMessageBox>(question)->buttons()) {
            if (button->text().remove('&').startsWith(start)) {
                button->click();
                QTest::qWait(20);
                return visible<QDialog>() ? void() : activate();
            }
        }
        throw std::runtime_error("No answer starts with " + start.toStdString());
    }
    void giveUpUnsavedWork() {
        if (auto* question = visible<QMessageBox>("unsavedWork"))
            answer("unsavedWork", question->button(QMessageBox::Discard)->text().remove('&'));
    }

    void accept() {
        QTest::keyClick(find<QDialog>(), Qt::Key_Return);
        giveUpUnsavedWork();
        activate();
        settle();
    }

    /// Through the Open dialog.
    void open(const OpenRequest& request) {
        shortcut(Qt::Key_O);
        enter("model", request.model);
        enter("data", request.data.path);
        if (sees("prefix"))
            enter("prefix", request.prefix);
        accept();
    }

    /// As the command line does.
    void launch(const OpenRequest& request, const QString& off = {}) {
        window.open(request, off);
        settle();
    }

    void awaitPreviews() {
        auto& previewer = window.desk().previewer;
        const auto haveArrived = [&previewer] {
            previewer.hurry();
            return !previewer.model().isPending && !previewer.data().isPending;
        };
        QVERIFY(QTest::qWaitFor(haveArrived, patience));
    }

    void settle() {
        QTRY_VERIFY_WITH_TIMEOUT(!window.desk().activities.shown(), patience);
        QTest::qWait(20);
    }

    MainWindow window;

private:
    static void uncover(QWidget* widget) {
        for (auto* part = widget; part->parentWidget(); part = part->parentWidget()) {
            auto* parent = part->parentWidget();
            if (auto* tabs = qobject_cast<QTabWidget*>(parent->parentWidget());
                tabs && tabs->isVisible() && tabs->indexOf(part) >= 0)
                tabs->setCurrentWidget(part);
            if (auto* fold = qobject_cast<Fold*>(parent); fold && fold->isVisible())
                fold->setOpen(true);
        }
        QApplication::sendPostedEvents(nullptr, QEvent::LayoutRequest);
    }

    void clickMap(HeatmapView* map, Qt::KeyboardModifiers keys, const std::function<QPoint()>& place) {
        auto* page = currentPage();
        showPage(workspace().heads());
        QTest::mouseClick(map, Qt::LeftButton, keys, place());
        if (visible<QMessageBox>("dropsWeights"))
            answer("dropsWeights", "Use the original");
        showPage(page);
    }
};

} // namespace headscope::test
