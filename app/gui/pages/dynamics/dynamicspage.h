#pragma once

#include "app/gui/controls/lazyview.h"
#include "engine/analyses/dynamics/dynamics.h"
#include "engine/analyses/dynamics/dynamicsjob.h"
#include "engine/train/training.h"

class QComboBox;
class QLabel;
class QSlider;

namespace headscope {

class CurvePlot;
struct Figure;
class HeatmapView;
class FieldForm;
class RunBox;

/// The pruning curve at each checkpoint of a training run, and the importance of its heads through time.
class DynamicsPage : public LazyView {
    Q_OBJECT

public:
    explicit DynamicsPage(Desk& desk, QWidget* parent = nullptr);

private:
    void createFigures();
    void followModel();
    DynamicsAnalysis question() const;
    /// Null if there is none.
    const DynamicsAnalysis* result() const { return study().latest<DynamicsAnalysis>(); }
    void refresh() override;
    void showCheckpoint();
    Figure labelled(Figure figure, const QString& name, const QString& title) const;

    FieldForm* m_form;
    QComboBox* m_kinds;
    HeatmapView* m_heatmap;
    QSlider* m_slider;
    QLabel* m_checkpoint;
    CurvePlot* m_plot;
    RunBox* m_box;
    /// Those that the heatmap is laid out for.
    std::vector<HeadId> m_heads;
    /// Of the curve that the slider is at.
    int m_point = 0;
};

} // namespace headscope
