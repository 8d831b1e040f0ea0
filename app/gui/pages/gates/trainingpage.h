#pragma once

#include "app/gui/controls/lazyview.h"
#include "app/gui/pages/gates/trainingfigures.h"

#include <QElapsedTimer>

class QComboBox;
class QPushButton;

namespace headscope {

class HeatmapView;
class RunBox;
class TrainingControls;

/// Trains Hard Concrete gates, and shows them closing, the run's progress, and the heads that each level keeps.
class TrainingPage : public LazyView {
    Q_OBJECT

public:
    explicit TrainingPage(Desk& desk, QWidget* parent = nullptr);

private:
    void createFigures();
    void refresh() override;
    void listLevels();
    void showGates(const GateRun* run);
    void showRun(const GateRun* run);
    /// The one that the user chose, or else the latest. Null if there is none.
    const GateRun* shownRun() const;
    /// Null if nothing has been trained.
    const GateAnalysis* result() const { return study().latest<GateAnalysis>(); }
    bool isRunning() const { return !desk().runner.queueOf(GateAnalysis::description).empty(); }
    /// For the running level's steps and those that wait. None until some steps have been timed.
    std::optional<double> secondsLeft();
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
    QElapsedTimer m_clock;
    int m_firstTimedStep = 0;
    int m_lastStep = 0;
};

} // namespace headscope
