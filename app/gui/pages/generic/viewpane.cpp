#include "app/gui/pages/generic/viewpane.h"

#include "app/gui/controls/heatmaplink.h"
#include "widgets/estimatetext.h"
#include "widgets/layouts.h"
#include "widgets/plots/curveplot.h"
#include "widgets/plots/estimateview.h"
#include "widgets/plots/heatmapview.h"
#include "widgets/texttable.h"

#include <QLabel>

namespace headscope {

ViewPane::ViewPane(Desk& desk, QWidget* parent) : QWidget(parent), m_desk(desk), m_title(plainLabel({}, Tone::Muted)) {
    m_title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* layout = columnIn(this, spacing::tight);
    layout->addWidget(m_title);
}

void ViewPane::setView(const View& view, bool isFinal) {
    m_title->setText(toQString(view.title));
    auto* next = std::visit([&](const auto& content) { return draw(content, isFinal); }, view.content);
    next->setAccessibleName(m_title->text());
    if (next == m_shown)
        return;
    if (m_shown)
        m_shown->hide();
    layout()->addWidget(m_shown = next);
    m_shown->show();
}

QWidget* ViewPane::draw(const HeadMap& map, bool /*isFinal*/) {
    if (!m_heatmap) {
        m_heatmap = new HeatmapView(Qt::RightEdge, this);
        m_heatmap->setHeadLayout(map.layout);
        m_heatmap->setHeadMask(m_desk.document.mask());
        m_heatmap->setSelection(m_desk.focus.selection());
        m_heatmap->setLocked(m_desk.document.study().locked);
        linkHeatmap(m_heatmap, m_desk);
    }
    m_heatmap->setScores(map.values, toQString(map.scale),
                         map.isSigned ? ColourMap::RedAboveZero : ColourMap::Sequential);
    return m_heatmap;
}

QWidget* ViewPane::draw(const EstimateRows& estimates, bool /*isFinal*/) {
    if (!m_estimates)
        m_estimates = new EstimateView(toQString(estimates.heading), this);
    std::vector<EstimateView::Row> rows;
    auto metric = m_desk.document.metric();
    for (const auto& [name, examples, estimate, standsOut] : estimates.rows) {
        rows.push_back({toQString(name), examples, estimate, standsOut});
        metric = estimate ? estimate->metric : metric;
    }
    m_estimates->setNamesAllRows(std::ranges::none_of(rows, &EstimateView::Row::standsOut));
    // A row appears once it is measured.
    m_estimates->setRows(metric, std::move(rows), true);
    return m_estimates;
}

QWidget* ViewPane::draw(const Chart& chart, bool isFinal) {
    if (!m_plot)
        m_plot = new CurvePlot(this);
    CurvePlot::Content content{.xTitle = toQString(chart.xTitle), .yTitle = toQString(chart.yTitle)};
    for (const auto& [name, points] : chart.series) {
        const auto index = static_cast<int>(content.curves.size());
        auto& curve = content.curves.emplace_back(CurvePlot::Curve{index, toQString(name), index, index, isFinal});
        for (const auto& [x, y, range] : points)
            curve.points.push_back(
                {.x = x, .y = y, .yRange = range, .toolTip = shortNumber(x) + ": " + shortNumber(y)});
    }
    m_plot->setContent(std::move(content));
    return m_plot;
}

QWidget* ViewPane::draw(const CsvTable& table, bool /*isFinal*/) {
    if (!m_table)
        m_table = new TextTable("table", {}, this);
    QList<QStringList> rows;
    for (const auto& cells : table)
        for (auto& row = rows.emplace_back(); const auto& cell : cells)
            row << toQString(cell.shown());
    m_table->setRows(rows.front(), rows.mid(1));
    return m_table;
}

Figure ViewPane::figure() const {
    auto figure = m_shown == m_heatmap     ? m_heatmap->figure()
                  : m_shown == m_estimates ? m_estimates->figure()
                  : m_shown == m_plot      ? m_plot->figure()
                                           : Figure();
    figure.title = m_title->text();
    return figure;
}

} // namespace headscope
