#pragma once

#include "app/gui/state/workbench.h"

#include <QWidget>

namespace headscope {

/// A view that is brought up to date only while it can be seen, and so asks nothing of the engine while hidden.
class LazyView : public QWidget {
protected:
    LazyView(Workbench& workbench, QWidget* parent) : QWidget(parent), m_workbench(workbench) {}

    /// Called only while a workspace is open.
    virtual void refresh() = 0;
    void refreshIfVisible() {
        if (isVisible() && m_workbench.workspace())
            refresh();
    }
    void showEvent(QShowEvent*) override { refreshIfVisible(); }

    Workbench& workbench() const { return m_workbench; }

private:
    Workbench& m_workbench;
};

} // namespace headscope
