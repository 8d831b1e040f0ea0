#include "widgets/plots/historyplot.h"

#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/plots/changeaxis.h"
#include "widgets/plots/replot.h"

#include <qcustomplot.h>

namespace headscope {

HistoryPlot::HistoryPlot(QWidget* parent) : QWidget(parent), m_plot(new QCustomPlot(this)) {
    setAccessibleName(tr("Change after each edit"));
    setMinimumHeight(4 * fontMetrics().lineSpacing());
    auto* layout = columnIn(this);
    layout->addWidget(m_plot);
    auto wholeNumbers = QSharedPointer<QCPAxisTickerFixed>::create();
    wholeNumbers->setScaleStrategy(QCPAxisTickerFixed::ssMultiples);
    m_plot->xAxis->setTicker(wholeNumbers);
    m_plot->axisRect()->setMinimumMargins({0, 6, 4, 0});
    m_plot->setFocusPolicy(Qt::NoFocus);
}

void HistoryPlot::setPoints(Metric metric, std::vector<Point> points, int editCount, int currentEdit) {
    m_metric = metric;
    m_points = std::move(points);
    m_currentEdit = currentEdit;
    m_plot->xAxis->setRange(-0.4, std::max(editCount, 4) + 0.4);
    draw();
}

Figure HistoryPlot::figure() {
    return {.size = {520, 300}, .widget = this, .plot = m_plot};
}

void HistoryPlot::changeEvent(QEvent* event) {
    if (event->type() == QEvent::PaletteChange)
        draw();
    QWidget::changeEvent(event);
}

void HistoryPlot::draw() {
    ChangeAxis axis(m_plot->yAxis, m_plot->xAxis, m_metric, palette());
    // On screen there is no room beside the axis.
    const bool isSaved = isOnPaper(this);

    constexpr int longestTitle = 22;
    const auto shortTitle = axis.title().size() > longestTitle ? tr("change") : axis.title();
    m_plot->xAxis->setLabel(isSaved ? tr("edit") : tr("%1, by edit").arg(shortTitle));
    m_plot->yAxis->setLabel(isSaved ? axis.title() : QString());
    for (const auto& point : m_points) {
        const bool standsOut = isSaved || point.edit == m_currentEdit;
        axis.mark(point.edit, point.estimate,
                  standsOut ? palette().color(QPalette::Highlight) : colourOf(Tone::Muted, palette()), point.isFinal);
    }
    replotWhenSeen(m_plot);
}

} // namespace headscope
