#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace headscope {

/// The current mask's figure on the second test set, or the button that asks for it. Hidden without such a set.
class HeldOutSection : public QWidget {
    Q_OBJECT

public:
    explicit HeldOutSection(Desk& desk, QWidget* parent = nullptr);

private:
    void refresh();
    /// Empty if the set is held out.
    QString reasonAgainstHeldOut() const;
    void showFigure(const Evaluation& evaluation);

    Desk& m_desk;
    QLabel* m_set;
    QLabel* m_figure;
    QLabel* m_status;
    QPushButton* m_confirm;
};

} // namespace headscope
