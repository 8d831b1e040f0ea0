#pragma once

#include <QMenu>
#include <QMouseEvent>

namespace headscope {

/// A menu that stays open while its boxes are ticked.
class CheckMenu : public QMenu {
public:
    using QMenu::QMenu;

protected:
    void mouseReleaseEvent(QMouseEvent* event) override {
        if (auto* action = actionAt(event->pos()); action && action->isCheckable())
            action->trigger();
        else
            QMenu::mouseReleaseEvent(event);
    }
};

} // namespace headscope
