#pragma once

#include "app/gui/state/desk.h"

#include <QMenu>

namespace headscope {

/// Gives the current mask a name, and lists those that have one.
class NamedMaskMenu : public QMenu {
    Q_OBJECT

public:
    NamedMaskMenu(Desk& desk, QWidget* parent);

    void askForName();

private:
    void fill();

    Desk& m_desk;
};

} // namespace headscope
