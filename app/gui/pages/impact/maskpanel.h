#pragma once

#include "app/gui/controls/lazyview.h"
#include "widgets/figures/figure.h"

class QComboBox;
class QLabel;
class QLineEdit;
class QPushButton;
class QToolButton;

namespace headscope {

class HistoryPlot;

/// What stands behind the strip's figure: the ablation, the weights, other metrics, the held-out figure and each edit.
class MaskPanel : public LazyView {
    Q_OBJECT

public:
    explicit MaskPanel(Desk& desk, QWidget* parent = nullptr);

private:
    void refresh() override;
    void showAblation();
    void showHistory();
    Figure historyFigure() const;
    CsvTable historyNumbers() const;

    QLineEdit* m_spelling;
    QToolButton* m_ablation;
    QComboBox* m_search;
    QWidget* m_searchRow;
    QLabel* m_ablationNote;
    QLabel* m_unit;
    QLabel* m_caveat;
    QLabel* m_details;
    HistoryPlot* m_history;
    QPushButton* m_completeHistory;
};

} // namespace headscope
