#include "app/gui/pages/ablation/sweepview.h"

#include "app/gui/controls/headtext.h"
#include "app/gui/controls/heatmaplink.h"
#include "app/gui/controls/setboxes.h"
#include "widgets/estimatetext.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/plots/heatmapview.h"
#include "widgets/plots/histogramplot.h"
#include "widgets/runbox.h"

#include <QCheckBox>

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

SweepView::SweepView(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_controls(new TrialControls(desk, Experiment::HeadOff)),
      m_heatmap(new HeatmapView(Qt::RightEdge)), m_histogram(new HistogramPlot), m_box(new RunBox(tr("Run"))),
      m_clips(new QCheckBox(tr("Clip the colours"))) {
    setObjectName("sweep");
    m_heatmap->setAccessibleName(tr("Change with each head off alone"));
    m_heatmap->setMinimumSize(200, 110);
    m_clips->setObjectName("clipColours");
    m_clips->setToolTip(tr("Ends the scale below the largest tenth of the changes, so that the others show"));
    m_controls->layout()->addWidget(m_clips);
    auto* plots = new QHBoxLayout;
    plots->addWidget(m_heatmap, 1);
    plots->addWidget(m_histogram, 1);
    m_box->arrange(this, m_controls, plots);

    m_box->saver()->addFigure(tr("Heatmap"), [this] {
        auto figure = labelled(m_heatmap->figure(), "ablation");
        figure.numbers = [this] { return m_controls->sweep().table(); };
        if (!this->desk().document.mask().isEmpty())
            figure.caption += "\n" + tr("× off in the current mask");
        return figure;
    });
    m_box->saver()->addFigure(tr("Histogram"), [this] {
        auto figure = labelled(m_histogram->figure(), "ablation-histogram");
        figure.size = {520, 280};
        figure.numbers = [this] { return m_histogram->numbers(); };
        return figure;
    });
    connect(m_box, &RunBox::startRequested, this, [this] { this->desk().runner.ask(m_controls->sweep()); });
    connect(m_box, &RunBox::stopRequested, this, [this] { this->desk().runner.stop(m_controls->sweep()); });
    connect(m_clips, &QCheckBox::toggled, this, &SweepView::refreshIfVisible);
    follow(SweepAnalysis::description);
    connect(&desk.trialTimer, &TrialTimer::changed, this, &SweepView::refreshIfVisible);
    connect(m_controls, &TrialControls::changed, this, &SweepView::refreshIfVisible);
    linkHeatmap(m_heatmap, desk);
    connect(m_heatmap, &HeatmapView::headHovered, m_heatmap, &HeatmapView::setHoveredHead);
    m_heatmap->setDescriber([this](HeadId head) { return describe(head); });
}

HeadEstimates SweepView::estimatesOf(const SweepAnalysis& sweep) const {
    return sweep.estimates(sweep.metrics.front(), m_controls->sliceIndex());
}

void SweepView::refresh() {
    const auto sweep = m_controls->sweep();
    showChanges(sweep);
    const auto [done, total, unit] = sweep.extent();
    RunBox::State state{.caveat = m_controls->problem()};
    if (state.caveat.isEmpty()) {
        const auto lead = done > 0 ? describeCostliest(sweep) + describeSignificance(sweep, true)
                                   : tr("Switches each head off alone and measures the %1. Heads: %2.")
                                         .arg(changeTitle(sweep.metrics.front()), formatCount(total));
        state = {desk().runner.isAsked(sweep),
                 done < total,
                 done,
                 total,
                 desk().trialTimer.describe({sweep}),
                 caveat(sweep),
                 lead + "\n" + describeBasis(sweep)};
    }
    state.hasResults = !m_heatmap->scores().values().empty();
    m_box->setState(state);
    m_clips->setEnabled(state.hasResults);
}

void SweepView::showChanges(const SweepAnalysis& sweep) {
    const auto metric = sweep.metrics.front();
    const auto summary = summariseSweep(estimatesOf(sweep), static_cast<int>(sweep.extent().total));
    std::map<HeadId, HeatmapView::Significance> marks;
    std::set<HeadId> significant;
    for (const auto& [head, pValue] : summary.pValues.values()) {
        if (summary.correctedPValues.at(head) < significanceLevel) {
            marks[head] = HeatmapView::Significance::Corrected;
            significant.insert(head);
        } else if (pValue < significanceLevel) {
            marks[head] = HeatmapView::Significance::Raw;
        }
    }
    const double limit = m_clips->isChecked() ? usualSize(summary.changes) : 0;
    m_heatmap->setScores(summary.changes, changeTitle(metric) + (limit > 0 ? tr(", clipped") : QString()),
                         isLowerBetter(metric) ? ColourMap::RedAboveZero : ColourMap::RedBelowZero, limit);
    m_heatmap->setSignificance(std::move(marks));
    m_histogram->setChanges(summary.changes, significant, changeTitle(metric));
}

QString SweepView::caveat(const SweepAnalysis& sweep) const {
    return (toQString(sweep.trials.empty() ? "" : sweep.partialCaveat()) + ' ' + m_controls->baseCaveat()).trimmed();
}

QString SweepView::describeCostliest(const SweepAnalysis& sweep) const {
    const auto estimates = estimatesOf(sweep);
    const auto metric = sweep.metrics.front();
    const auto harm = [metric](const auto& entry) { return (isLowerBetter(metric) ? 1 : -1) * entry.second.change(); };
    const auto worst = std::ranges::max_element(estimates, {}, harm);
    if (worst == estimates.end() || harm(*worst) <= 0)
        return {};
    return tr("The absence of %1 costs most: %2 in %3. ")
        .arg(toQString(worst->first.name()), formatMetric(harm(*worst), metric), nameInSentence(metric));
}

QString SweepView::describeSignificance(const SweepAnalysis& sweep, bool namesMarks) const {
    return toQString(sweep.significance(sweep.metrics.front(), m_controls->sliceIndex(), namesMarks ? " (○ or ●)" : "",
                                        namesMarks ? " (●)" : ""));
}

QString SweepView::describeBasis(const SweepAnalysis& sweep) const {
    auto text = toQString(sweep.basis());
    if (const auto* slice = m_controls->slice())
        text += tr("; of them only “%1” (%2 in the set)")
                    .arg(toQString(slice->name), formatCount(std::ssize(slice->examples)));
    text += "; " + toQString(sweep.conditions());
    if (const auto estimates = estimatesOf(sweep); !estimates.empty())
        text += tr("; baseline %1").arg(formatMetric(estimates.begin()->second.baseline, sweep.metrics.front()));
    return tr("On %1.").arg(text);
}

QString SweepView::describe(HeadId head) const {
    const auto name = toQString(head.name());
    const auto sweep = m_controls->sweep();
    const auto estimates = estimatesOf(sweep);
    const auto summary = summariseSweep(estimates, static_cast<int>(sweep.extent().total));
    const auto found = estimates.find(head);
    if (found == estimates.end())
        return tr("%1: not measured").arg(name);
    const auto& estimate = found->second;
    return tr("%1 off: %2 %3\nChange (95% interval): %4\np = %5, corrected %6")
        .arg(name, toQString(metricTitle(estimate.metric)), formatMetric(estimate.value, estimate.metric),
             describeChange(estimate), shortNumber(summary.pValues.at(head)),
             shortNumber(summary.correctedPValues.at(head)));
}

Figure SweepView::labelled(Figure figure, const QString& name) {
    refresh();
    const auto sweep = m_controls->sweep();
    figure.name = name + "-" + toQString(metricName(sweep.metrics.front()));
    figure.title = tr("Each head off alone: %1").arg(describeSet(desk().document, sweep.subject.set));
    figure.caption = describeBasis(sweep) + "\n" + describeSignificance(sweep, figure.widget == m_heatmap);
    figure.caveat = caveat(sweep);
    figure.command = commandFor(sweep);
    return figure;
}

} // namespace headscope
