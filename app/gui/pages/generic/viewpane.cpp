#include "app/gui/pages/generic/viewpane.h"

#include "app/gui/controls/heatmaplink.h"
#include "widgets/estimatetext.h"
#include "widgets/layouts.h"
#include "widgets/plots/circuitview.h"
#include "widgets/plots/curveplot.h"
#include "widgets/plots/estimateview.h"
#include "widgets/plots/excerptview.h"
#include "widgets/plots/gridview.h"
#include "widgets/plots/heatmapview.h"
#include "widgets/plots/rankplot.h"
#include "widgets/texttable.h"

#include <QLabel>
#include <QPushButton>
#include <QScrollArea>
#include <QScrollBar>

namespace headscope {

ViewPane::ViewPane(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_title(plainLabel({}, Tone::Muted)),
      m_apply(pushButton("applyCircuit", tr("Apply as mask"), tr("Patches every head outside the circuit"))) {
    m_title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    auto* layout = columnIn(this, spacing::tight);
    auto* heading = new QHBoxLayout;
    heading->addWidget(m_title, 1);
    heading->addWidget(m_apply);
    layout->addLayout(heading);
    connect(m_apply, &QPushButton::clicked, this,
            [this] { m_desk.document.applyMask(*m_circuit->circuit().mask, tr("Keep only the circuit")); });
}

void ViewPane::setView(const View& view, bool isFinal) {
    m_title->setText(toQString(view.title));
    m_title->setToolTip(plainToolTip(m_title->text()));
    const auto* circuit = std::get_if<Circuit>(&view.content);
    m_apply->setVisible(circuit && circuit->mask && m_desk.document.info()->hasCorruptedPrompts());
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
                         map.isSigned ? ColourMap::RedBelowZero : ColourMap::Sequential);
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
    CurvePlot::Content content{
        .xTitle = toQString(chart.xTitle), .yTitle = toQString(chart.yTitle), .isXLogarithmic = chart.isXLogarithmic};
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

QWidget* ViewPane::draw(const Grid& grid, bool /*isFinal*/) {
    if (!m_grid) {
        auto* scroller = scrollerAround(m_grid = new GridView, tr("The map"));
        m_gridScroller = scroller;
        // The last layers and the columns' names are at the bottom.
        auto* bar = scroller->verticalScrollBar();
        connect(bar, &QScrollBar::rangeChanged, bar, [bar](int, int bottom) { bar->setValue(bottom); });
        connect(m_grid, &GridView::maskPicked, this, &ViewPane::togglePlace);
    }
    m_grid->setCells(grid);
    m_grid->setAccessibleName(m_title->text());
    return m_gridScroller;
}

void ViewPane::togglePlace(const std::string& spelling) {
    auto mask = m_desk.document.mask();
    const auto picked = HeadMask::parse(spelling, m_desk.document.info()->layout);
    const auto& [head, places] = *picked.places().begin();
    mask.toggleAt(head, *places.begin());
    m_desk.document.editMask(mask, tr("Switch %1").arg(menuText(toQString(spelling))));
}

QWidget* ViewPane::draw(const Bars& bars, bool /*isFinal*/) {
    if (!m_bars)
        m_bars = new RankPlot(this);
    RankPlot::Bars named;
    for (const auto& [name, value] : bars.bars)
        named.emplace_back(toQString(name), value);
    m_bars->setBars(named, toQString(bars.scale));
    return m_bars;
}

QWidget* ViewPane::draw(const Circuit& circuit, bool /*isFinal*/) {
    if (auto* document = &m_desk.document; !m_circuit) {
        m_circuit = new CircuitView(this);
        connect(m_circuit, &CircuitView::headToggled, document,
                [document](HeadId head) { document->toggleHeads({head}); });
        connect(m_circuit, &CircuitView::headHovered, &m_desk.focus, &Focus::pointAt);
    }
    m_circuit->setCircuit(circuit);
    m_circuit->setHeadMask(m_desk.document.mask());
    return m_circuit;
}

QWidget* ViewPane::draw(const Excerpts& excerpts, bool /*isFinal*/) {
    if (!m_excerpts)
        m_excerptScroller = scrollerAround(m_excerpts = new ExcerptView, tr("Texts, with attention under the pointer"));
    m_excerpts->setExcerpts(excerpts);
    return m_excerptScroller;
}

Figure ViewPane::figure() const {
    auto figure = m_shown == m_heatmap           ? m_heatmap->figure()
                  : m_shown == m_gridScroller    ? m_grid->figure()
                  : m_shown == m_bars            ? m_bars->figure()
                  : m_shown == m_circuit         ? m_circuit->figure()
                  : m_shown == m_excerptScroller ? m_excerpts->figure()
                  : m_shown == m_estimates       ? m_estimates->figure()
                  : m_shown == m_plot            ? m_plot->figure()
                                                 : Figure();
    figure.title = m_title->text();
    return figure;
}

} // namespace headscope
