#pragma once

#include "app/gui/controls/lazyview.h"
#include "app/gui/pages/gates/trainingfigures.h"

class QComboBox;
class QPushButton;

namespace headscope {

class HeatmapView;
class RunBox;
class TrainingControls;

/// Trains Hard Concrete gates, and shows them closing, the run's progress, and the heads that each level keeps.
class TrainingTab : public LazyView {
    Q_OBJECT

public:
    explicit TrainingTab(Workbench& workbench, QWidget* parent = nullptr);

private:
    void createFigures();
    void refresh() override;
    void listLevels();
    void showGates(const GateRun* run);
    void showRun(const GateRun* run);
    /// The one that the user chose, or else the latest. Null if there is none.
    const GateRun* shownRun() const;
    GateStore& store() const;
    QString describe(const GateRun& run) const;
    QString caveatOf(const GateRun& run) const;
    Figure labelled(Figure figure, const QString& title) const;

    TrainingControls* m_controls;
    HeatmapView* m_heatmap;
    std::map<TrainingPlot, CurvePlot*> m_plots;
    RunBox* m_box;
    QComboBox* m_view;
    QComboBox* m_level;
    QPushButton* m_apply;
    std::optional<GateTarget> m_chosen;
};

} // namespace headscope
