#pragma once

#include "app/gui/controls/lazyview.h"

class QLabel;
class QPushButton;

namespace headscope {

class CurvePlot;
class PruningControls;
class RunBox;

/// Runs pruning methods, and draws quality against heads removed and against latency. A point can be applied.
class PruningTab : public LazyView {
    Q_OBJECT

public:
    explicit PruningTab(Desk& desk, QWidget* parent = nullptr);

    bool canRun() const;
    /// What the controls say.
    void run();

private:
    void refresh() override;
    void link(const CurvePlot* plot);
    void showRun();
    void showVerdict();
    void showCurrentPoint();
    QString caveat() const;
    QString describeData() const;

    PruningControls* m_controls;
    RunBox* m_box;
    CurvePlot* m_plot;
    QLabel* m_verdict;
    QLabel* m_savings;
    QLabel* m_point;
    QPushButton* m_apply;
};

} // namespace headscope
