#include "app/gui/pages/prune/pruningtab.h"

#include "app/gui/controls/pruningtext.h"
#include "app/gui/pages/prune/curvefigures.h"
#include "app/gui/pages/prune/latencyview.h"
#include "app/gui/pages/prune/pruningcontrols.h"
#include "app/gui/state/calibration.h"
#include "engine/analyses/prune/curves.h"
#include "widgets/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/runbox.h"

#include <QLabel>
#include <QMenu>
#include <QPushButton>

namespace headscope {

PruningTab::PruningTab(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_controls(new PruningControls(desk)), m_box(new RunBox(tr("Prune"))),
      m_plot(new CurvePlot), m_verdict(asParagraph(plainLabel())), m_savings(asParagraph(plainLabel())),
      m_point(plainLabel()), m_apply(new QPushButton(tr("Apply this point"))) {
    setObjectName("pruningTab");
    m_plot->setObjectName("qualityPlot");
    m_plot->setAccessibleName(tr("Quality against heads removed"));
    m_verdict->setObjectName("pruningVerdict");
    m_savings->setObjectName("savings");
    m_point->setObjectName("currentPoint");
    m_point->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_apply->setObjectName("applyPoint");
    // Its text changes, and the line beside it should stand still.
    m_apply->setMinimumWidth(m_apply->sizeHint().width());
    m_apply->setToolTip(
        tr("Makes the ringed point the mask. So does a click on any point, or the arrow keys and Space."));
    m_box->addLead(m_verdict);
    m_box->addWidget(m_savings);
    auto* latency = new LatencyView(desk);
    for (const auto& [axis, plot] : {std::pair{CurveAxis::HeadsRemoved, m_plot}, {CurveAxis::Latency, latency->plot()}})
        m_box->saver()->addFigure(plot->accessibleName(),
                                  [&desk, axis = axis, plot = plot] { return curveFigure(desk, axis, *plot); });
    link(m_plot);
    link(latency->plot());

    auto* pointRow = new QHBoxLayout;
    pointRow->setSpacing(8);
    pointRow->addWidget(m_apply);
    pointRow->addWidget(m_point, 1);
    auto* body = new QGridLayout;
    body->setHorizontalSpacing(10);
    body->setVerticalSpacing(0);
    body->addWidget(m_plot, 0, 0);
    body->addWidget(latency, 0, 1);
    body->addLayout(pointRow, 1, 0, 1, 3);
    body->addWidget(m_box, 0, 2);
    body->setColumnStretch(0, 5);
    body->setColumnStretch(1, 4);
    body->setRowStretch(0, 1);
    auto* layout = pageIn(this);
    layout->addWidget(m_controls);
    layout->addLayout(body, 1);

    auto* curves = &desk.curves;
    connect(m_box, &RunBox::startRequested, this, &PruningTab::run);
    connect(m_box, &RunBox::stopRequested, curves, &CurveBrowser::stop);
    connect(m_apply, &QPushButton::clicked, this, [curves] { curves->apply(*curves->current()); });
    connect(curves, &CurveBrowser::changed, this, &PruningTab::refreshIfVisible);
    connect(m_controls, &PruningControls::changed, this, &PruningTab::refreshIfVisible);
    connect(&desk.latencies, &LatencyTimer::changed, this, &PruningTab::refreshIfVisible);
    connect(&desk.document, &Document::maskChanged, this, &PruningTab::refreshIfVisible);
}

void PruningTab::link(const CurvePlot* plot) {
    auto* curves = &desk().curves;
    connect(plot, &CurvePlot::pointVisited, curves, [curves](int curve, int point) {
        curves->setCurrent({curve, point});
    });
    connect(plot, &CurvePlot::pointPicked, curves, [curves](int curve, int point) { curves->apply({curve, point}); });
}

bool PruningTab::canRun() const {
    return !desk().curves.running() && m_controls->problem().isEmpty();
}

void PruningTab::run() {
    if (canRun())
        desk().curves.start(m_controls->plans());
}

void PruningTab::refresh() {
    auto content = curveContent(desk(), CurveAxis::HeadsRemoved);
    content.placeholder = content.curves.empty() ? tr("Set a budget, and press Prune") : tr("No point yet");
    m_plot->setContent(std::move(content));
    m_plot->setAccessibleName(showsSpeedUp(desk()) ? tr("Quality against measured speed-up")
                                                   : tr("Quality against heads removed"));
    m_savings->setText(describeSavings(desk().document.workspace(), m_controls->removable()));
    const auto plans = m_controls->problem().isEmpty() ? m_controls->plans() : std::vector<PruningPlan>();
    m_savings->setVisible(plans.empty() || !plans.front().request.aimsAtSpeed());
    showRun();
    showCurrentPoint();
}

void PruningTab::showRun() {
    const auto& curves = desk().curves;
    RunBox::State state{.isRunning = curves.running() != nullptr, .canRun = canRun()};
    // The status bar follows each stage of the work, so this bar counts the curve's points.
    if (const auto* curve = curves.running()) {
        state.done = std::ssize(curve->points);
        state.total = PruneAnalysis(*curve).extent().total;
        if (const auto waiting = desk().runner.queueOf(PruneAnalysis::description).size() - 1; waiting > 0)
            state.time = tr("%1 more to run").arg(waiting);
    }
    state.caveat = caveat();
    state.summary = describeData();
    showVerdict();
    m_box->setState(state);
    m_box->saver()->setEnabled(curves.current().has_value());
}

/// That of the point at hand, or else what the data could show of the budget that is set.
void PruningTab::showVerdict() {
    const auto& curves = desk().curves;
    const auto plans = m_controls->problem().isEmpty() ? m_controls->plans() : std::vector<PruningPlan>();
    const bool hasDrop = !plans.empty() && plans.front().request.maxDrop;
    const auto place = curves.current();
    Headline headline;
    if (place && !curves.running() &&
        (!hasDrop || plans.front().request.maxDrop == curves.curve(place->curve).plan.request.maxDrop))
        headline = curves.point(*place).measured.headline;
    if (headline.verdict && curves.curve(place->curve).points.size() == 1)
        headline.sentence += ' ' + curves.curve(place->curve).split.forecast;
    if (!headline.verdict && (hasDrop || !place || !curves.point(*place).measured.speed)) {
        const auto original = desk().impact.evaluation(0);
        const bool isKnown = original && original->estimates.front().metric == pruningMetricOf(study());
        const auto baseline = isKnown ? std::optional(original->estimates.front().baseline) : std::nullopt;
        headline.sentence = hasDrop ? forecastOf(plans.front(), baseline) : "";
    }
    m_verdict->setText(toQString(headline.sentence));
    m_verdict->setVisible(!headline.sentence.empty());
    setTone(m_verdict, toneOf(headline));
}

void PruningTab::showCurrentPoint() {

    const auto place = desk().curves.current();
    m_apply->setVisible(place.has_value());
    m_point->setVisible(place.has_value());
    if (!place)
        return;
    const auto& curve = desk().curves.curve(place->curve);
    const auto& point = desk().curves.point(*place);
    const auto lines = describePoint(curve, point, pruningMetricOf(study()), desk().latencies.speedOf(point));
    m_point->setText(lines.join(" · "));
    m_point->setToolTip(plainToolTip(lines.join('\n')));
    const bool isApplied = desk().curves.isApplied(curve, point);
    m_apply->setEnabled(!isApplied);
    m_apply->setText(isApplied ? tr("In use") : tr("Apply this point"));
}

QString PruningTab::caveat() const {
    const auto& curves = desk().curves;
    const auto shown = curves.shown();
    QStringList parts{m_controls->problem(), curveCaveat(desk(), CurveAxis::HeadsRemoved)};
    if (const auto hidden = std::ssize(curves.all()) - std::ssize(shown); hidden > 0)
        parts << tr("Curves not shown: %1. They have other data, another sample size, metric or search.").arg(hidden);
    parts.removeAll(QString());
    return parts.join(' ');
}

QString PruningTab::describeData() const {

    if (const auto place = desk().curves.current())
        return toQString(desk().curves.curve(place->curve).split.description);
    if (!desk().document.hasData())
        return {};
    const auto data = *study().pruningData;
    const auto& sets = desk().document;
    if (data.evaluation)
        return tr("Calibrates on %1, and reports on %2.")
            .arg(sets.nameOf(data.calibration), sets.nameOf(data.evaluation));
    return tr("%1 will be split, so that no example both calibrates and reports. A calibration file of its own leaves "
              "more for both.")
        .arg(sets.nameOf(data.calibration));
}

} // namespace headscope
