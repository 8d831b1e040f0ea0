#pragma once

#include "app/gui/state/workbench.h"

#include <QMenu>

namespace headscope {

/// Gives the current mask a name, and lists those that have one.
class NamedMaskMenu : public QMenu {
    Q_OBJECT

public:
    NamedMaskMenu(Workbench& workbench, QWidget* parent);

    void askForName();

private:
    void fill();

    Workbench& m_workbench;
};

} // namespace headscope
