#pragma once

#include "app/gui/state/desk.h"
#include "widgets/figure.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QPushButton;
class QToolButton;

namespace headscope {

class HistoryPlot;
class ImpactCard;

/// The impact card, with the held-out figure and the history of masks below it.
class ImpactSection : public QWidget {
    Q_OBJECT

public:
    explicit ImpactSection(Desk& desk, QWidget* parent = nullptr);

private:
    void refresh();
    void showHistory();
    Figure historyFigure() const;
    CsvTable historyNumbers() const;

    Desk& m_desk;
    QLabel* m_headsOff;
    QToolButton* m_ablation;
    QComboBox* m_search;
    ImpactCard* m_card;
    QPushButton* m_resume;
    HistoryPlot* m_history;
    QPushButton* m_completeHistory;
};

} // namespace headscope
