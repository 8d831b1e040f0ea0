#pragma once

#include "app/gui/controls/lazyview.h"
#include "app/gui/pages/ablation/trialcontrols.h"
#include "widgets/figures/figure.h"

class QCheckBox;

namespace headscope {

class HeatmapView;
class HistogramPlot;
class RunBox;

/// Each head off alone: a signed heatmap, a histogram, and how many changes are significant.
class SweepView : public LazyView {
    Q_OBJECT

public:
    explicit SweepView(Desk& desk, QWidget* parent = nullptr);

private:
    void refresh() override;
    void showChanges(const SweepAnalysis& sweep);
    QString caveat(const SweepAnalysis& sweep) const;
    QString describeCostliest(const SweepAnalysis& sweep) const;
    QString describeSignificance(const SweepAnalysis& sweep, bool namesMarks) const;
    QString describeBasis(const SweepAnalysis& sweep) const;
    QString describe(HeadId head) const;
    /// Of the slice that is shown.
    HeadEstimates estimatesOf(const SweepAnalysis& sweep) const;
    Figure labelled(Figure figure, const QString& name);
    TrialControls* m_controls;
    HeatmapView* m_heatmap;
    HistogramPlot* m_histogram;
    RunBox* m_box;
    QCheckBox* m_clips;
};

} // namespace headscope
