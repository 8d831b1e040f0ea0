#pragma once

#include "app/gui/controls/lazyview.h"
#include "app/gui/pages/compare/scorecatalogue.h"
#include "widgets/figures/figure.h"

class QCheckBox;
class QComboBox;

namespace headscope {

class DamageRanking;
class PointPlot;
class RunBox;
class SourceChooser;

/// Any two scores as a scatter with their correlation, and how well each score ranks the heads by measured damage.
class ComparePage : public LazyView {
    Q_OBJECT

public:
    ComparePage(Desk& desk, QWidget* parent = nullptr);

private:
    void arrange();
    void chooseDefaults();
    /// The ablation that the table measures the scores against: an axis's, or else KL.
    ScoreSource damage() const;
    /// The one that every test set of this model has.
    Metric denseMetric() const;
    /// The table's scores are on the set of an axis that shows a score.
    WorkspaceHandle rankedSet() const;
    /// The two axes, and what the table needs besides if that takes no further sweep.
    std::vector<ScoreSource> wantedSources() const;
    bool isWithinLayers() const;

    void refresh() override;
    void showScatter();
    void showRunBox();
    QString axisTitle(const ScoreSource& source) const;
    QString caveat() const;
    QString describeCorrelation() const;
    QString describeBasis() const;
    QString command() const;
    Figure figure();
    ScoreCatalogue m_catalogue;
    std::array<SourceChooser*, 2> m_axes;
    QComboBox* m_scaling;
    QCheckBox* m_logarithmic;
    PointPlot* m_plot;
    DamageRanking* m_ranking;
    RunBox* m_box;
    /// Of the heads that have both.
    std::array<HeadScores, 2> m_values;
    /// Heads that have both scores and are not drawn.
    int m_hidden = 0;
};

} // namespace headscope
