#pragma once

#include "app/gui/state/desk.h"

#include <QMenu>

namespace headscope {

/// The mask's history, the clipboard and named masks.
class EditMenu : public QMenu {
    Q_OBJECT

public:
    EditMenu(Desk& desk, QWidget* parent);

    /// For the strip.
    const QList<QAction*>& mainActions() const { return m_mainActions; }

signals:
    void preferencesWanted();

private:
    void addHistoryActions();
    void addClipboardActions();
    void copyMask();
    void pasteMask();

    Desk& m_desk;
    QList<QAction*> m_mainActions;
};

} // namespace headscope
