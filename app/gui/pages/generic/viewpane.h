#pragma once

#include "app/gui/state/desk.h"
#include "widgets/figures/figure.h"

#include <QWidget>

class QLabel;

namespace headscope {

class CurvePlot;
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

    Desk& m_desk;
    QLabel* m_title;
    /// Each is made when it is first needed.
    HeatmapView* m_heatmap = nullptr;
    EstimateView* m_estimates = nullptr;
    CurvePlot* m_plot = nullptr;
    TextTable* m_table = nullptr;
    QWidget* m_shown = nullptr;
};

} // namespace headscope
