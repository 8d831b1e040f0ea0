#pragma once

#include "app/gui/state/workbench.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace headscope {

/// Names the weights that the impact card measures, and offers a refit where an edit has dropped one.
class WeightsSection : public QWidget {
    Q_OBJECT

public:
    explicit WeightsSection(Workbench& workbench, QWidget* parent = nullptr);

private:
    void refresh();

    Workbench& m_workbench;
    QLabel* m_verdict;
    QLabel* m_weights;
    QLabel* m_caveat;
    QPushButton* m_refit;
};

} // namespace headscope
