#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QAction;
class QTabWidget;

namespace headscope {

class HeatmapSection;
struct WindowLayout;

/// What the window shows of an open model.
class WorkspacePage : public QWidget {
    Q_OBJECT

public:
    explicit WorkspacePage(Desk& desk, QWidget* parent = nullptr);
    HeatmapSection* heatmaps() const { return m_heatmaps; }

    QTabWidget* tabs() const { return m_tabs; }
    /// While it is checked, the tabs take the whole page.
    QAction* expandAction() const { return m_expand; }
    /// The divider and the tab.
    void restoreLayout(const WindowLayout& layout);
    void fillLayout(WindowLayout& layout) const;

private:
    void createTabs(Desk& desk);

    HeatmapSection* m_heatmaps;
    QTabWidget* m_tabs;
    QAction* m_expand;
    QWidget* m_upperHalf;
    /// As in WindowLayout.
    int m_chosenShare = 0;
};

} // namespace headscope
