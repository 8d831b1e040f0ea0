#pragma once

#include "app/gui/state/workbench.h"

#include <QMenu>

namespace headscope {

/// The mask's history, the clipboard and named masks.
class EditMenu : public QMenu {
    Q_OBJECT

public:
    EditMenu(Workbench& workbench, QWidget* parent);

    /// For the toolbar.
    const QList<QAction*>& mainActions() const { return m_mainActions; }

signals:
    void preferencesWanted();

private:
    void addHistoryActions();
    void addClipboardActions();
    void copyMask();
    void pasteMask();

    Workbench& m_workbench;
    QList<QAction*> m_mainActions;
};

} // namespace headscope
