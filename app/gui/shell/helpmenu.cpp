#include "app/gui/shell/helpmenu.h"

#include "app/gui/shell/commandsearch.h"
#include "app/gui/shell/manualwindow.h"
#include "widgets/look.h"
#include "widgets/symbols.h"

#include <QApplication>
#include <QMainWindow>
#include <QMessageBox>

namespace headscope {

HelpMenu::HelpMenu(Desk& desk, QMainWindow* window)
    : QMenu(tr("&Help"), window), m_desk(desk), m_window(window),
      m_search(addAction(symbol("search"), tr("&Search commands…"), tr("Ctrl+K"), this, &HelpMenu::showSearch)) {
    m_search->setObjectName("commandSearch");
    m_search->setToolTip(tr("Search commands (Ctrl+K)"));
    m_search->setIconVisibleInMenu(false);
    addAction(tr("&Manual"), QKeySequence::HelpContents, this, [this] { showTopic("window.md"); });
    addAction(tr("Mouse and &keys"), this, [this] { showTopic("window.md#mouse-and-keys"); });
    addSeparator();
    addAction(tr("&About Headscope"), this, [this] {
        QMessageBox::about(m_window, tr("About Headscope"),
                           tr("Headscope %1\n\nSee which attention heads of a Transformer matter, and remove the rest. "
                              "After Michel et al. (2019) and Voita et al. (2019).\n\nFree software under the GNU GPL, "
                              "version 3 or later. Built with Qt, QCustomPlot, LibTorch and SentencePiece.")
                               .arg(QApplication::applicationVersion()));
    });
}

void HelpMenu::showTopic(const QString& address) {
    if (!m_manual)
        m_manual = new ManualWindow(m_window);
    m_manual->showTopic(address);
}

void HelpMenu::showSearch() {
    auto entries = CommandSearch::entriesOf(*m_window->menuBar());
    if (const auto* info = m_desk.document.info())
        for (const auto head : info->layout.heads())
            entries.push_back({tr("Inspect head %1").arg(toQString(head.name())),
                               {},
                               [this, head] { m_desk.focus.setCurrentHead(head); },
                               false});
    for (const auto& topic : ManualWindow::topics())
        entries.push_back({tr("Manual › %1").arg(topic.title), {}, [this, topic] { showTopic(topic.address); }, false});
    auto* dialog = new CommandSearch(std::move(entries), m_window);
    // Its entries are about what was open when they were listed.
    connect(&m_desk.document, &Document::secondSetChanged, dialog, &QDialog::reject);
    dialog->open();
}

} // namespace headscope
