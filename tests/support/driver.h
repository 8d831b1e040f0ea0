#pragma once

#include "app/gui/shell/mainwindow.h"
#include "tests/support/fixture.h"
#include "tests/support/suite.h"
#include "widgets/heatmapview.h"
#include "widgets/look.h"
#include "widgets/messagebar.h"

#include <QApplication>
#include <QComboBox>
#include <QDialog>
#include <QLabel>
#include <QLineEdit>
#include <QMessageBox>
#include <QPushButton>
#include <QTabWidget>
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

    template <typename Widget>
    Widget* visible(const QString& name = {}) {
        for (auto* widget : window.findChildren<Widget*>(name))
            if (widget->isVisible())
                return widget;
        return nullptr;
    }

    template <typename Widget>
    Widget* find(const QString& name = {}) {
        if (auto* widget = visible<Widget>(name))
            return widget;
        throw std::runtime_error("No visible widget is called " + name.toStdString());
    }

    Desk& desk() { return window.desk(); }
    bool sees(const QString& name) { return visible<QWidget>(name) != nullptr; }
    QString text(const QString& label) { return find<QLabel>(label)->text(); }
    QString message() { return window.findChild<MessageBar*>()->text(); }
    HeatmapView* heatmap(const QString& score = "importance") {
        return find<QWidget>(score)->findChild<HeatmapView*>();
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
    void showTab(const QString& title) {
        auto* tabs = find<QTabWidget>("tabs");
        for (int index = 0; index < tabs->count(); ++index)
            if (tabs->tabText(index) == title)
                return tabs->setCurrentIndex(index);
        throw std::runtime_error("No tab is called " + title.toStdString());
    }
    void shortcut(Qt::Key key) { QTest::keyClick(&window, key, Qt::ControlModifier); }
    void click(HeadId head, const QString& score = "importance") {
        QTest::mouseClick(heatmap(score), Qt::LeftButton, {}, heatmap(score)->cellRect(head).center());
    }
    void clickRowLabel(LayerId layer) {
        QTest::mouseClick(heatmap(), Qt::LeftButton, {}, {8, heatmap()->cellRect({layer, 0}).center().y()});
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
        auto* box = visible<QComboBox>(name);
        (box ? box->lineEdit() : find<QLineEdit>(name))->setText(toQString(text));
        awaitPreviews();
    }

    void typeSentence(const QString& text) {
        auto* sentence = find<QLineEdit>("sentence");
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
};

} // namespace headscope::test
