#pragma once

#include "app/gui/controls/lazyview.h"
#include "app/gui/pages/ablation/trialcontrols.h"
#include "widgets/figures/figure.h"

class QPushButton;

namespace headscope {

class PointPlot;
class RunBox;
class TextTable;

/// All but one: each layer's best sole survivor and its cost, also on the test set that did not choose it.
class SurvivorView : public LazyView {
    Q_OBJECT

public:
    explicit SurvivorView(Desk& desk, QWidget* parent = nullptr);

private:
    struct Row {
        HeadId survivor;
        /// Of the layer's candidates.
        int tried = 0;
        int candidates = 0;
        Estimate chosen;
        std::optional<Estimate> tested;
    };

    static std::vector<Row> rowsOf(const AllButOneAnalysis& analysis);
    HeadId survivorAt(int row) const { return m_controls->allButOne().survivors().at(row); }
    void apply();
    void refresh() override;
    void showTable(const AllButOneAnalysis& analysis);
    void showPlot(const AllButOneAnalysis& analysis);
    QString caveat(const AllButOneAnalysis& analysis) const;
    QString describeBasis(const AllButOneAnalysis& analysis) const;
    static QString describeWorst(const std::vector<Row>& rows);
    Figure figure();

    TrialControls* m_controls;
    TextTable* m_table;
    PointPlot* m_plot;
    RunBox* m_box;
    QPushButton* m_apply;
};

} // namespace headscope
