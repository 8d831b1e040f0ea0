#pragma once

#include "app/gui/controls/lazyview.h"
#include "engine/analyses/dynamics/dynamicsjob.h"
#include "engine/train/training.h"

class QComboBox;
class QLabel;
class QSlider;
class QSpinBox;

namespace headscope {

class CurvePlot;
struct Figure;
class HeatmapView;
class PathField;
class RunBox;

/// The pruning curve at each checkpoint of a training run, and the importance of its heads through time.
class DynamicsTab : public LazyView {
    Q_OBJECT

public:
    explicit DynamicsTab(Workbench& workbench, QWidget* parent = nullptr);

private:
    QLayout* createControls();
    void createFigures();
    void followModel();
    void restore(const Study& study);
    DynamicsRequest request() const;
    void run();
    void take(CheckpointCurve curve);
    void refresh() override;
    void showCheckpoint();
    QString caveat() const;
    Figure labelled(Figure figure, const QString& name, const QString& title) const;

    RequestChannel& m_channel;
    PathField* m_folder;
    QComboBox* m_kinds;
    QSpinBox* m_stride;
    HeatmapView* m_heatmap;
    QSlider* m_slider;
    QLabel* m_checkpoint;
    CurvePlot* m_plot;
    RunBox* m_box;
    /// What the curves are of.
    DynamicsRequest m_request;
    std::vector<CheckpointCurve> m_curves;
    /// Of the curve that the slider is at.
    int m_point = 0;
};

} // namespace headscope
