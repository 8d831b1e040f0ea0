#pragma once

#include "app/gui/state/desk.h"

#include <QMenu>

class QMainWindow;

namespace headscope {

class ManualWindow;

/// The manual, and the search for commands, heads and topics.
class HelpMenu : public QMenu {
    Q_OBJECT

public:
    HelpMenu(Desk& desk, QMainWindow* window);

    QAction* searchAction() const { return m_search; }

private:
    void showTopic(const QString& address);
    void showSearch();

    Desk& m_desk;
    QMainWindow* m_window;
    QAction* m_search;
    ManualWindow* m_manual = nullptr;
};

} // namespace headscope
