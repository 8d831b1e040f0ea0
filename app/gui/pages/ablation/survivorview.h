#pragma once

#include "app/gui/controls/lazyview.h"
#include "app/gui/pages/ablation/trialcontrols.h"
#include "widgets/figure.h"

class QPushButton;

namespace headscope {

class PointPlot;
class RunBox;
class TextTable;

/// All but one: each layer's best sole survivor and its cost, also on the test set that did not choose it.
class SurvivorView : public LazyView {
    Q_OBJECT

public:
    SurvivorView(Workbench& workbench, TrialStore& store, TrialControls& controls, QWidget* parent = nullptr);

private:
    struct Row {
        HeadId survivor;
        /// Of the layer's candidates.
        int tried = 0;
        int candidates = 0;
    };
    /// A held-out test that waits for its survivors to be chosen.
    struct PendingTest {
        TrialPlan choice;
        TrialPlan test;
    };

    /// `test` with the survivors of `choice`; without heads until that is complete.
    TrialPlan withSurvivors(TrialPlan test, const TrialPlan& choice) const;
    /// The plan that is to run next, or is running.
    TrialPlan nextPlan() const;
    void start();
    void apply();
    void refresh() override;
    void showTable();
    void showPlot();
    QString caveat() const;
    QString describeBasis() const;
    QString describeWorst() const;
    CsvTable numbers() const;
    Figure figure();

    TrialStore& m_store;
    TrialControls& m_controls;
    TextTable* m_table;
    PointPlot* m_plot;
    RunBox* m_box;
    QPushButton* m_apply;
    HeadEstimates m_choices;
    HeadEstimates m_tests;
    std::vector<Row> m_rows;
    std::list<PendingTest> m_pendingTests;
};

} // namespace headscope
