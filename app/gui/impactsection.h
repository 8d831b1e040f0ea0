#pragma once

#include "app/gui/workbench.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QPushButton;

namespace headscope {

class HistoryPlot;
class ImpactCard;

/// The impact card, with the history of masks below it.
class ImpactSection : public QWidget {
    Q_OBJECT

public:
    explicit ImpactSection(Workbench& workbench, QWidget* parent = nullptr);

private:
    void refresh();
    void showHistory();

    Workbench& m_workbench;
    QLabel* m_headsOff;
    QComboBox* m_search;
    ImpactCard* m_card;
    QPushButton* m_resume;
    HistoryPlot* m_history;
    QPushButton* m_completeHistory;
};

} // namespace headscope
