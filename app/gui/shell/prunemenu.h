#pragma once

#include "app/gui/state/desk.h"

#include <QMenu>

namespace headscope {

class PruningTab;
class WorkspacePage;

/// What the Pruning tab does, refitting, and locks. It is made anew each time it opens.
class PruneMenu : public QMenu {
    Q_OBJECT

public:
    PruneMenu(Desk& desk, WorkspacePage& page, QWidget* parent = nullptr);

private:
    void addRunActions();
    void addWeightActions();
    /// One that shows the tab first.
    void addTabAction(const QString& text, bool isEnabled, std::function<void()> act);

    Desk& m_desk;
    WorkspacePage& m_page;
    PruningTab* m_tab;
};

} // namespace headscope
