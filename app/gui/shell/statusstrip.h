#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QToolButton;

namespace headscope {

/// What never hides: the model and its data, the mask, quality, speed and size, and the ways back and out.
class StatusStrip : public QWidget {
    Q_OBJECT

public:
    /// For its menus and buttons. They are the menu bar's own.
    struct Actions {
        QList<QAction*> model;
        QList<QAction*> data;
        QList<QAction*> buttons;
        QList<QAction*> share;
    };

    StatusStrip(Desk& desk, const Actions& actions, QWidget* parent = nullptr);

private:
    void showSets();
    /// A long name is shortened, and its suffix never.
    void showName(QToolButton* button, const QString& name, const QString& suffix, const QString& toolTip) const;

    Desk& m_desk;
    QToolButton* m_model;
    QToolButton* m_data;
};

} // namespace headscope
