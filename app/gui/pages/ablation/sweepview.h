#pragma once

#include "app/gui/controls/lazyview.h"
#include "app/gui/pages/ablation/trialcontrols.h"
#include "widgets/figure.h"

class QCheckBox;

namespace headscope {

class HeatmapView;
class HistogramPlot;
class RunBox;

/// Each head off alone: a signed heatmap, a histogram, and how many changes are significant.
class SweepView : public LazyView {
    Q_OBJECT

public:
    SweepView(Workbench& workbench, TrialStore& store, TrialControls& controls, QWidget* parent = nullptr);

private:
    void linkHeatmap();
    void refresh() override;
    void showChanges(Metric metric);
    QString caveat() const;
    QString describeSignificance(bool namesMarks) const;
    QString describeBasis() const;
    QString describe(HeadId head) const;
    CsvTable numbers() const;
    Figure labelled(Figure figure, const QString& name);

    TrialStore& m_store;
    TrialControls& m_controls;
    HeatmapView* m_heatmap;
    HistogramPlot* m_histogram;
    RunBox* m_box;
    QCheckBox* m_clips;
    HeadEstimates m_estimates;
    SweepSummary m_summary;
    int m_heads = 0;
    int m_done = 0;
};

} // namespace headscope
