#pragma once

#include "app/gui/state/desk.h"
#include "widgets/figures/figure.h"

#include <QWidget>

class QLabel;
class QPushButton;

namespace headscope {

class CircuitView;
class CurvePlot;
class ExcerptView;
class GridView;
class RankPlot;
class EstimateView;
class HeatmapView;
class TextTable;

/// Draws any view of a result.
class ViewPane : public QWidget {
    Q_OBJECT

public:
    explicit ViewPane(Desk& desk, QWidget* parent = nullptr);

    void setView(const View& view, bool isFinal);
    /// The drawing with its title. The caller adds the rest.
    Figure figure() const;

private:
    QWidget* draw(const HeadMap& map, bool isFinal);
    QWidget* draw(const EstimateRows& estimates, bool isFinal);
    QWidget* draw(const Chart& chart, bool isFinal);
    QWidget* draw(const CsvTable& table, bool isFinal);
    QWidget* draw(const Grid& grid, bool isFinal);
    QWidget* draw(const Bars& bars, bool isFinal);
    QWidget* draw(const Circuit& circuit, bool isFinal);
    QWidget* draw(const Excerpts& excerpts, bool isFinal);
    /// Switches its one head off at its position, or else on.
    void togglePlace(const std::string& spelling);

    Desk& m_desk;
    QLabel* m_title;
    QPushButton* m_apply;
    /// Each is made when it is first needed.
    HeatmapView* m_heatmap = nullptr;
    EstimateView* m_estimates = nullptr;
    CurvePlot* m_plot = nullptr;
    TextTable* m_table = nullptr;
    GridView* m_grid = nullptr;
    QWidget* m_gridScroller = nullptr;
    RankPlot* m_bars = nullptr;
    CircuitView* m_circuit = nullptr;
    ExcerptView* m_excerpts = nullptr;
    QWidget* m_excerptScroller = nullptr;
    QWidget* m_shown = nullptr;
};

} // namespace headscope
