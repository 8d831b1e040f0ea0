#pragma once

#include "app/gui/controls/lazyview.h"

class QLabel;
class QPushButton;
class QTabWidget;

namespace headscope {

class CurvePlot;
class FigureSaver;

/// The verdict over the plot of quality against what was gained. A point can be picked and applied.
class ShrinkResults : public LazyView {
    Q_OBJECT

public:
    /// Its figures go to `saver`.
    ShrinkResults(Desk& desk, FigureSaver* saver, QWidget* parent = nullptr);

private:
    void refresh() override;
    void link(const CurvePlot* plot);
    void showVerdict();
    void showCurrentPoint();
    QString caveat() const;

    QLabel* m_brief;
    QLabel* m_verdict;
    QLabel* m_prompt;
    QTabWidget* m_plots;
    CurvePlot* m_plot;
    QLabel* m_point;
    QPushButton* m_apply;
    QLabel* m_caveat;
    QLabel* m_split;
};

} // namespace headscope
