#pragma once

#include "app/gui/state/workbench.h"
#include "widgets/figure.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QPushButton;
class QSpinBox;

namespace headscope {

class EstimateView;
class FigureSaver;

/// The current mask among random masks with as many heads off.
class RandomMasksTab : public QWidget {
    Q_OBJECT

public:
    explicit RandomMasksTab(Workbench& workbench, QWidget* parent = nullptr);

private:
    QLayout* createControls();
    void compare();
    void refresh();
    void showTrials();
    QString summary() const;
    /// Why the comparison is not final or not current; empty if it is both.
    QString caveat() const;
    Figure figure() const;
    CsvTable numbers() const;

    Workbench& m_workbench;
    RequestChannel& m_channel;
    /// The user's mask comes first in both.
    std::optional<TrialsRequest> m_request;
    std::vector<Evaluation> m_trials;
    QAction* m_compare;
    QPushButton* m_start;
    QSpinBox* m_count;
    QComboBox* m_sample;
    QLabel* m_status;
    QLabel* m_summary;
    FigureSaver* m_save;
    EstimateView* m_view;
};

} // namespace headscope
