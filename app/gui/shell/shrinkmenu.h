#pragma once

#include "app/gui/state/desk.h"

#include <QMenu>

namespace headscope {

class ShrinkPage;
class WorkspacePage;

/// What the Shrink page does, refitting, and locks. It is made anew each time it opens.
class ShrinkMenu : public QMenu {
    Q_OBJECT

public:
    ShrinkMenu(Desk& desk, WorkspacePage& page, QWidget* parent = nullptr);

private:
    void addRunActions();
    void addWeightActions();
    /// One that shows the page first.
    void addPageAction(const QString& text, bool isEnabled, std::function<void()> act);

    Desk& m_desk;
    WorkspacePage& m_page;
    ShrinkPage* m_shrink;
};

} // namespace headscope
