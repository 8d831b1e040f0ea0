#pragma once

#include "app/gui/state/desk.h"

#include <QMenu>

namespace headscope {

class WorkspacePage;

/// Reaches each entry of the Lab, the actions that these list as theirs (QWidget::addAction), and those of the
/// heatmaps.
class AnalyseMenu : public QMenu {
    Q_OBJECT

public:
    AnalyseMenu(Desk& desk, WorkspacePage& page, QWidget* parent = nullptr);
};

} // namespace headscope
