#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace headscope {

/// Names the weights that the strip measures, and offers a refit where an edit has dropped one.
class WeightsSection : public QWidget {
    Q_OBJECT

public:
    explicit WeightsSection(Desk& desk, QWidget* parent = nullptr);

private:
    void refresh();

    Desk& m_desk;
    QLabel* m_verdict;
    QLabel* m_weights;
    QLabel* m_caveat;
    QPushButton* m_refit;
};

} // namespace headscope
