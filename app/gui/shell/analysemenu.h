#pragma once

#include "app/gui/state/desk.h"

#include <QMenu>

namespace headscope {

class WorkspacePage;

/// Reaches every tab, the actions that the tabs list as theirs (QWidget::addAction), and those of the upper half.
class AnalyseMenu : public QMenu {
    Q_OBJECT

public:
    AnalyseMenu(Desk& desk, WorkspacePage& page, QWidget* parent = nullptr);

private:
    void addTabs(Desk& desk, WorkspacePage& page);
};

} // namespace headscope
