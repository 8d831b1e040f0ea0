#include "app/gui/pages/ablation/sweepview.h"

#include "app/gui/controls/heatmaplink.h"
#include "app/gui/state/pruning.h"
#include "app/gui/state/resultcommands.h"
#include "widgets/estimatetext.h"
#include "widgets/figuresaver.h"
#include "widgets/heatmapview.h"
#include "widgets/histogramplot.h"
#include "widgets/look.h"
#include "widgets/runbox.h"

#include <QBoxLayout>
#include <QCheckBox>
#include <QToolTip>

namespace headscope {
namespace {

/// The size that nine in ten changes stay within, of those that are not zero. Zero without any.
double usualSize(const HeadScores& changes) {
    std::vector<double> sizes;
    for (const auto& [head, change] : changes.values())
        if (change != 0 && std::isfinite(change))
            sizes.push_back(std::abs(change));
    std::ranges::sort(sizes);
    return sizes.empty() ? 0 : sizes[(sizes.size() - 1) * 9 / 10];
}

} // namespace

SweepView::SweepView(Workbench& workbench, TrialStore& store, TrialControls& controls, QWidget* parent)
    : LazyView(workbench, parent), m_store(store), m_controls(controls), m_heatmap(new HeatmapView(Qt::RightEdge)),
      m_histogram(new HistogramPlot), m_box(new RunBox(tr("Run"))), m_clips(new QCheckBox(tr("Clip the colours"))) {
    setObjectName("sweep");
    m_heatmap->setAccessibleName(tr("Change with each head off alone"));
    m_heatmap->setMinimumSize(200, 110);
    m_clips->setObjectName("clipColours");
    m_clips->setToolTip(tr("Ends the scale below the largest tenth of the changes, so that the others show"));
    m_box->addWidget(m_clips);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(12);
    layout->addWidget(m_heatmap, 1);
    layout->addWidget(m_histogram, 1);
    layout->addWidget(m_box);

    m_box->saver()->addFigure(tr("Heatmap"), [this] {
        auto figure = labelled(m_heatmap->figure(), "ablation");
        figure.numbers = [this] { return numbers(); };
        if (!this->workbench().mask().isEmpty())
            figure.caption += "\n" + tr("× off in the current mask");
        return figure;
    });
    m_box->saver()->addFigure(tr("Histogram"), [this] {
        auto figure = labelled(m_histogram->figure(), "ablation-histogram");
        figure.size = {520, 280};
        figure.numbers = [this] { return m_histogram->numbers(); };
        return figure;
    });
    connect(m_box, &RunBox::startRequested, this, [this] { m_store.start(m_controls.plan()); });
    connect(m_box, &RunBox::stopRequested, this, [this] { m_store.stop(m_controls.plan()); });
    connect(m_clips, &QCheckBox::toggled, this, &SweepView::refreshIfVisible);
    connect(&store, &TrialStore::changed, this, &SweepView::refreshIfVisible);
    connect(&controls, &TrialControls::changed, this, &SweepView::refreshIfVisible);
    linkHeatmap();
}

void SweepView::linkHeatmap() {
    auto* bench = &workbench();
    auto* view = m_heatmap;
    linkToWorkbench(*view, *bench);
    connect(view, &HeatmapView::headHovered, view, &HeatmapView::setHoveredHead);
    connect(view, &HeatmapView::toolTipRequested, this, [this](HeadId head, const QPoint& position) {
        QToolTip::showText(position, plainToolTip(describe(head)), m_heatmap, m_heatmap->cellRect(head));
    });
    connect(bench, &Workbench::opened, view, [bench, view] {
        view->setHeadLayout(bench->info()->layout);
        view->setCurrentHead(bench->currentHead());
    });
    connect(bench, &Workbench::maskChanged, view, [bench, view] { view->setHeadMask(bench->mask()); });
}

void SweepView::refresh() {
    const auto plan = m_controls.plan();
    m_heads = static_cast<int>(plan.heads.size());
    m_done = m_heads - static_cast<int>(m_store.remainderOf(plan).heads.size());
    m_estimates = m_store.estimates(plan, m_controls.sliceIndex());
    m_summary = summariseSweep(m_estimates, m_heads);
    showChanges(plan.metric);

    QString summary;
    if (m_done > 0)
        summary = describeSignificance(true) + "\n" + describeBasis();
    else if (m_heads > 0)
        summary = tr("Switches each head off alone and measures the %1. Heads: %2.\n%3")
                      .arg(changeTitle(plan.metric), formatCount(m_heads), describeBasis());
    m_box->setState({m_store.isStarted(plan), m_done < m_heads, m_done, m_heads, m_store.describeTime({plan}),
                     m_heads == 0 ? m_controls.problem() : caveat(), summary});
    m_box->saver()->setEnabled(!m_estimates.empty());
    m_clips->setVisible(!m_estimates.empty());
}

void SweepView::showChanges(Metric metric) {
    std::map<HeadId, HeatmapView::Significance> marks;
    std::set<HeadId> significant;
    for (const auto& [head, pValue] : m_summary.pValues.values()) {
        if (m_summary.correctedPValues.at(head) < significanceLevel) {
            marks[head] = HeatmapView::Significance::Corrected;
            significant.insert(head);
        } else if (pValue < significanceLevel) {
            marks[head] = HeatmapView::Significance::Raw;
        }
    }
    const double limit = m_clips->isChecked() ? usualSize(m_summary.changes) : 0;
    m_heatmap->setScores(m_summary.changes, changeTitle(metric) + (limit > 0 ? tr(", clipped") : QString()),
                         isLowerBetter(metric) ? ColourMap::RedAboveZero : ColourMap::RedBelowZero, limit);
    m_heatmap->setSignificance(std::move(marks));
    m_histogram->setChanges(m_summary.changes, significant, changeTitle(metric));
}

QString SweepView::caveat() const {
    QStringList parts;
    if (m_done > 0 && m_done < m_heads)
        parts << tr("Partial: %1 of %2 heads.").arg(formatCount(m_done), formatCount(m_heads));
    if (const auto base = m_controls.baseCaveat(); !base.isEmpty())
        parts << base;
    return parts.join(' ');
}

QString SweepView::describeSignificance(bool namesMarks) const {
    if (m_estimates.empty())
        return tr("This slice has nothing to measure in these examples.");
    if (comparesWithDense(m_controls.plan().metric))
        return tr("Agreement and KL have no p-values: any change differs from the original.");
    if (m_summary.pValues.values().empty())
        return tr("No p-values: they need at least %1 examples.").arg(fewestExamplesForInterval);
    return tr("p < %1: %2 of %3 heads%4\nAfter Benjamini-Hochberg: %5%6")
        .arg(QString::number(significanceLevel), formatCount(countSignificant(m_summary.pValues)),
             formatCount(std::ssize(m_summary.pValues.values())), namesMarks ? tr(" (○ or ●)") : QString(),
             formatCount(countSignificant(m_summary.correctedPValues)), namesMarks ? " (●)" : QString());
}

QString SweepView::describeBasis() const {
    const auto plan = m_controls.plan();
    auto text = describeExamples(plan);
    if (const auto* slice = m_controls.slice())
        text += tr("; of them only “%1” (%2 in the set)")
                    .arg(toQString(slice->name), formatCount(std::ssize(slice->examples)));
    text += "; " + describeConditions(plan);
    if (!m_estimates.empty())
        text += tr("; baseline %1").arg(formatMetric(m_estimates.begin()->second.baseline, plan.metric));
    return tr("On %1.").arg(text);
}

QString SweepView::describe(HeadId head) const {
    const auto name = toQString(head.name());
    const auto found = m_estimates.find(head);
    if (found == m_estimates.end())
        return tr("%1: not measured").arg(name);
    const auto& estimate = found->second;
    return tr("%1 off: %2 %3\nChange (95% interval): %4\np = %5, corrected %6")
        .arg(name, toQString(metricTitle(estimate.metric)), formatMetric(estimate.value, estimate.metric),
             describeChange(estimate), shortNumber(m_summary.pValues.at(head)),
             shortNumber(m_summary.correctedPValues.at(head)));
}

CsvTable SweepView::numbers() const {
    const auto plan = m_controls.plan();
    const std::string metric(metricName(plan.metric));
    CsvTable table{headColumns(
        {"delta_" + metric, "p_" + metric, "corrected_p_" + metric, "interval_low", "interval_high", "sample"})};
    if (m_controls.slice())
        table.front().emplace_back("slice");
    const auto sample = plan.isSample() ? CsvCell(plan.sample) : CsvCell();
    for (const auto& [head, estimate] : m_estimates) {
        const auto& interval = estimate.interval;
        auto& row = table.emplace_back(
            headRow(head, {estimate.change(), m_summary.pValues.at(head), m_summary.correctedPValues.at(head),
                           interval ? interval->low : CsvCell(), interval ? interval->high : CsvCell(), sample}));
        if (const auto* slice = m_controls.slice())
            row.emplace_back(slice->name);
    }
    return withConditions(std::move(table), plan);
}

Figure SweepView::labelled(Figure figure, const QString& name) {
    refresh();
    const auto plan = m_controls.plan();
    figure.name = name + "-" + toQString(metricName(plan.metric));
    figure.title = tr("Each head off alone: %1").arg(describeSet(workbench(), plan.workspace));
    figure.caption = describeBasis() + "\n" + describeSignificance(figure.widget == m_heatmap);
    figure.caveat = caveat();
    figure.command = trialsCommand(workbench(), plan).text();
    return figure;
}

} // namespace headscope
