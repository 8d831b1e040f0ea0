#include "app/gui/pages/shrink/shrinkresults.h"

#include "app/gui/controls/pruningtext.h"
#include "app/gui/pages/shrink/curvefigures.h"
#include "app/gui/pages/shrink/latencyview.h"
#include "app/gui/state/calibration.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/plots/curveplot.h"

#include <QLabel>
#include <QPushButton>
#include <QTabBar>
#include <QTabWidget>

namespace headscope {

namespace {

/// As in "Budget met · 2.06× as fast · Accuracy −0.57".
QString briefOf(const CurvePoint& point, Metric metric) {
    QStringList parts;
    if (const auto verdict = point.measured.headline.verdict)
        parts << ShrinkResults::tr("Budget %1").arg(toQString(verdictName(*verdict)));
    if (point.isOriginal())
        return (parts << ShrinkResults::tr("Nothing removed")).join(" · ");
    parts << (point.speedUp() ? ShrinkResults::tr("%1× as fast").arg(formatNumber(*point.speedUp(), 2))
                              : describeMask(point.mask().withOriginalWeights()));
    return (parts << toQString(metricTitle(metric)) + ' ' +
                         formatMetricChange(point.estimate(metric)->change(), metric))
        .join(" · ");
}

} // namespace

ShrinkResults::ShrinkResults(Desk& desk, FigureSaver* saver, QWidget* parent)
    : LazyView(desk, parent), m_brief(lineLabel("verdictInBrief", Tone::Plain, typeScale::title)),
      m_verdict(asParagraph(plainLabel())), m_prompt(asParagraph(plainLabel({}, Tone::Muted))), m_plots(new QTabWidget),
      m_plot(new CurvePlot), m_point(asParagraph(plainLabel())),
      m_apply(pushButton(
          "applyPoint", tr("Use this point"),
          tr("Makes the marked point the model in use. So does a click on any point, or the arrow keys and Space."))),
      m_caveat(asParagraph(plainLabel({}, Tone::Caution))), m_split(asParagraph(plainLabel({}, Tone::Muted))) {
    m_verdict->setObjectName("pruningVerdict");
    m_plot->setObjectName("qualityPlot");
    m_point->setObjectName("currentPoint");
    m_caveat->setObjectName("caveat");
    m_split->setObjectName("summary");
    m_prompt->setAlignment(Qt::AlignCenter);
    // Their texts change with the point, and the plot should stand still.
    for (const auto& [label, lines] : {std::pair{m_verdict, 3}, {m_point, 3}}) {
        label->setAlignment(Qt::AlignTop);
        label->setFixedHeight(lines * fontMetrics().lineSpacing());
    }
    m_apply->setMinimumWidth(m_apply->sizeHint().width());
    auto* latency = new LatencyView(desk);
    m_plots->setObjectName("shrinkPlots");
    m_plots->setDocumentMode(true);
    m_plots->tabBar()->setAccessibleName(tr("What quality is plotted against"));
    m_plots->addTab(m_plot, {});
    m_plots->addTab(latency, tr("Time for a batch"));
    for (const auto& [axis, plot] :
         {std::pair{CurveAxis::HeadsRemoved, m_plot}, {CurveAxis::Latency, latency->plot()}}) {
        saver->addFigure(axis == CurveAxis::Latency ? tr("Quality against time") : tr("Quality against the cut"),
                         [&desk, axis = axis, plot = plot] {
                             // The plot that is not in sight is not kept up to date.
                             plot->setContent(curveContent(desk, axis));
                             return curveFigure(desk, axis, *plot);
                         });
        link(plot);
    }
    connect(m_plots, &QTabWidget::currentChanged, saver, &FigureSaver::setFirst);

    auto* pointRow = new QHBoxLayout;
    pointRow->addWidget(m_point, 1);
    pointRow->addWidget(m_apply, 0, Qt::AlignTop);
    auto* layout = columnIn(this);
    layout->addWidget(headingLabel(tr("3. Verdict")));
    layout->addWidget(m_brief);
    layout->addWidget(m_verdict);
    layout->addWidget(m_plots, 1);
    layout->addWidget(m_prompt, 1);
    layout->addLayout(pointRow);
    layout->addWidget(m_caveat);
    layout->addWidget(m_split);

    connect(m_apply, &QPushButton::clicked, this, [&desk] { desk.curves.apply(*desk.curves.current()); });
    connect(&desk.curves, &CurveBrowser::changed, this, &ShrinkResults::refreshIfVisible);
    connect(&desk.latencies, &LatencyTimer::changed, this, &ShrinkResults::refreshIfVisible);
    connect(&desk.document, &Document::maskChanged, this, &ShrinkResults::refreshIfVisible);
}

void ShrinkResults::link(const CurvePlot* plot) {
    auto* curves = &desk().curves;
    connect(plot, &CurvePlot::pointVisited, curves, [curves](int curve, int point) {
        curves->setCurrent({curve, point});
    });
    connect(plot, &CurvePlot::pointPicked, curves, [curves](int curve, int point) { curves->apply({curve, point}); });
}

void ShrinkResults::refresh() {
    const auto place = desk().curves.current();
    m_plot->setContent(curveContent(desk(), CurveAxis::HeadsRemoved));
    m_plot->setAccessibleName(showsSpeedUp(desk()) ? tr("Quality against measured speed-up")
                                                   : tr("Quality against heads removed"));
    m_plots->setTabText(0, showsSpeedUp(desk()) ? tr("Speed-up") : tr("Heads removed"));
    m_plots->setVisible(place.has_value());
    m_prompt->setVisible(!place);
    m_prompt->setText(desk().curves.running() ? tr("The original model is being measured.")
                                              : tr("Press Shrink to cut the model in steps.\nEach step is measured on "
                                                   "examples that had no part in making it."));
    m_caveat->setText(caveat());
    m_caveat->setVisible(!m_caveat->text().isEmpty());
    m_split->setText(place ? toQString(desk().curves.curve(place->curve).split.description) : QString());
    showVerdict();
    showCurrentPoint();
}

void ShrinkResults::showVerdict() {
    const auto& curves = desk().curves;
    const auto place = curves.current();
    if (!place || curves.running()) {
        m_brief->setText(place ? tr("It comes after the last step") : QString());
        m_verdict->clear();
        return setTone(m_brief, Tone::Muted);
    }
    const auto& point = curves.point(*place);
    const auto& headline = point.measured.headline;
    const bool isFinished = curves.curve(place->curve).isFinished;
    m_brief->setText((isFinished ? QString() : tr("Stopped early · ")) + briefOf(point, pruningMetricOf(study())));
    setTone(m_brief, !isFinished ? Tone::Caution : headline.verdict == Verdict::Met ? Tone::Good : toneOf(headline));
    m_verdict->setText(toQString(headline.sentence));
}

void ShrinkResults::showCurrentPoint() {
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
    m_apply->setText(isApplied ? tr("In use") : tr("Use this point"));
}

QString ShrinkResults::caveat() const {
    const auto& curves = desk().curves;
    QStringList parts{curveCaveat(desk(), CurveAxis::HeadsRemoved)};
    if (const auto hidden = std::ssize(curves.all()) - std::ssize(curves.shown()); hidden > 0)
        parts << tr("Curves not shown: %1. They have other data, another sample size, metric or search.").arg(hidden);
    return parts.join(' ').trimmed();
}

} // namespace headscope
