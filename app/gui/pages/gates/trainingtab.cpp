#include "app/gui/pages/gates/trainingtab.h"

#include "app/gui/pages/gates/trainingcontrols.h"
#include "app/gui/pages/roles/rolesummary.h"
#include "app/gui/state/paths.h"
#include "app/gui/state/pruningtext.h"
#include "app/gui/state/resultcommands.h"
#include "app/gui/state/trialplan.h"
#include "engine/core/errors.h"
#include "widgets/estimatetext.h"
#include "widgets/figuresaver.h"
#include "widgets/heatmapview.h"
#include "widgets/look.h"
#include "widgets/runbox.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QPushButton>
#include <QToolTip>

namespace headscope {
namespace {

constexpr std::array allPlots{TrainingPlot::Loss,    TrainingPlot::HeadsKept, TrainingPlot::HeldOut,
                              TrainingPlot::ByLayer, TrainingPlot::ByKind,    TrainingPlot::ByRole};

} // namespace

TrainingTab::TrainingTab(Workbench& workbench, QWidget* parent)
    : LazyView(workbench, parent), m_controls(new TrainingControls(workbench)),
      m_heatmap(new HeatmapView(Qt::RightEdge)), m_box(new RunBox(tr("Train"))),
      m_view(compactBox("trainingView", tr("What the plots show"))),
      m_level(compactBox("trainingLevel", tr("The level of pruning that is shown"))),
      m_apply(new QPushButton(tr("Apply"))) {
    setObjectName("trainingTab");
    createFigures();
    m_view->addItems({tr("Progress"), tr("Heads kept")});
    m_apply->setObjectName("applyLevel");
    m_apply->setToolTip(tr("Makes this level's heads and weights the mask, to explore or to export"));

    auto* choices = new QHBoxLayout;
    choices->addWidget(m_view);
    choices->addWidget(m_level, 1);
    choices->addWidget(m_apply);
    auto* side = new QVBoxLayout;
    side->setSpacing(4);
    side->addLayout(choices);
    side->addWidget(m_box, 1);
    auto* body = new QHBoxLayout;
    body->setSpacing(6);
    body->addWidget(m_heatmap, 1);
    for (const auto& [kind, plot] : m_plots)
        body->addWidget(plot, 1);
    body->addLayout(side);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(6, 4, 6, 2);
    layout->setSpacing(4);
    layout->addWidget(m_controls);
    layout->addLayout(body, 1);

    connect(m_box, &RunBox::startRequested, this, [this] {
        m_chosen.reset();
        store().start(m_controls->plan());
    });
    connect(m_box, &RunBox::stopRequested, &store(), &GateStore::stop);
    connect(m_apply, &QPushButton::clicked, this, [this] { store().apply(*shownRun()); });
    connect(m_level, &QComboBox::activated, this, [this](int index) {
        m_chosen = store().runs().at(index).target;
        refresh();
    });
    connect(m_view, &QComboBox::activated, this, &TrainingTab::refreshIfVisible);
    connect(m_controls, &TrainingControls::changed, this, &TrainingTab::refreshIfVisible);
    connect(&store(), &GateStore::changed, this, &TrainingTab::refreshIfVisible);
    connect(&workbench, &Workbench::maskChanged, this, &TrainingTab::refreshIfVisible);
    connect(&workbench, &Workbench::opened, this,
            [this, &workbench] { m_heatmap->setHeadLayout(workbench.info()->layout); });
}

void TrainingTab::createFigures() {
    m_heatmap->setObjectName("gateHeatmap");
    m_heatmap->setAccessibleName(tr("Probability that each gate is open"));
    m_box->saver()->addFigure(tr("Gates"),
                              [this] { return labelled(m_heatmap->figure(), m_heatmap->accessibleName()); });
    connect(m_heatmap, &HeatmapView::headChosen, &workbench(), &Workbench::setCurrentHead);
    connect(&workbench(), &Workbench::currentHeadChanged, this,
            [this] { m_heatmap->setCurrentHead(workbench().currentHead()); });
    connect(m_heatmap, &HeatmapView::toolTipRequested, this, [this](HeadId head, const QPoint& position) {
        const auto open = m_heatmap->scores().at(head);
        const auto text = open ? tr("open with probability %1").arg(formatNumber(*open, 2)) : tr("no gate");
        QToolTip::showText(position, plainToolTip(toQString(head.name()) + ": " + text), m_heatmap);
    });
    for (const auto kind : allPlots) {
        auto* plot = m_plots[kind] = new CurvePlot;
        plot->setObjectName(titleOf(kind));
        plot->setAccessibleName(titleOf(kind));
        plot->setFocusPolicy(Qt::NoFocus);
        plot->setVisible(kind < TrainingPlot::ByLayer);
        m_box->saver()->addFigure(titleOf(kind), [this, kind, plot] {
            plot->setContent(trainingContent(kind, store(), shownRun()));
            auto figure = labelled(plot->figure(), titleOf(kind));
            figure.numbers = [plot] { return numbersOf(plot->content()); };
            return figure;
        });
    }
}

GateStore& TrainingTab::store() const {
    return workbench().pruning().gates;
}

const GateRun* TrainingTab::shownRun() const {
    if (const auto* chosen = m_chosen ? store().find(*m_chosen) : nullptr)
        return chosen;
    return store().runs().empty() ? nullptr : &store().runs().back();
}

void TrainingTab::refresh() {
    const auto* run = shownRun();
    for (const auto& [kind, plot] : m_plots) {
        const bool isShown = (kind >= TrainingPlot::ByLayer) == (m_view->currentIndex() == 1);
        plot->setVisible(isShown);
        if (isShown)
            plot->setContent(trainingContent(kind, store(), run));
    }
    listLevels();
    showGates(run);
    showRun(run);
    const bool isApplied = run && run->result() && store().isApplied(*run);
    m_apply->setEnabled(run && run->result() && !isApplied);
    m_apply->setText(isApplied ? tr("In use") : tr("Apply"));
}

void TrainingTab::listLevels() {
    QStringList titles;
    for (const auto& run : store().runs())
        titles << targetTitle(run.target);
    // Steps keep arriving while the user has the list open.
    if (titles != m_level->property("titles").toStringList()) {
        m_level->setProperty("titles", titles);
        setChoices(m_level, titles);
    }
    m_level->setEnabled(!titles.isEmpty());
    if (const auto* run = shownRun(); run && m_level->currentText() != targetTitle(run->target))
        m_level->setCurrentText(targetTitle(run->target));
}

void TrainingTab::showGates(const GateRun* run) {
    m_heatmap->setScores(run ? run->latest.openProbability : HeadScores(), tr("P(open)"), ColourMap::Sequential, 1);
    m_heatmap->setHeadMask(run ? run->latest.closed : HeadMask());
    std::map<HeadId, QString> badges;
    for (const auto& [head, roles] : run && run->result() ? run->result()->roles : HeadRoles())
        for (const auto role : roles)
            badges[head] += initialOf(role);
    m_heatmap->setBadges(std::move(badges));
}

void TrainingTab::showRun(const GateRun* run) {
    RunBox::State state{.isRunning = store().isRunning()};
    QStringList caveats{run ? caveatOf(*run) : QString()};
    try {
        const auto plan = m_controls->plan();
        const bool continues = store().continues(plan);
        for (const auto& target : plan.targets) {
            const auto* known = continues ? store().find(target) : nullptr;
            state.canRun = state.canRun || !known || !known->result();
            state.total += plan.request.training.steps;
            state.done += known ? known->latest.history.step : 0;
        }
        if (run && !continues)
            caveats << tr("These plots are of other settings than those above.");
    } catch (const InputError& error) {
        caveats << error.what();
    }
    if (const auto seconds = store().secondsLeft())
        state.time = describeDuration(*seconds);
    caveats.removeAll(QString());
    state.caveat = caveats.join(' ');
    state.summary = run ? describe(*run)
                        : tr("Fine-tunes a copy of the model with a gate on each head, and a penalty on open gates. "
                             "A run that is stopped goes on from its checkpoint, also after a restart.");
    m_box->setState(state);
    m_box->saver()->setEnabled(run && !run->latest.history.points.empty());
}

QString TrainingTab::caveatOf(const GateRun& run) const {
    if (run.result())
        return {};
    const auto& history = run.latest.history;
    if (history.steps == 0)
        return tr("Preparing.");
    const bool isRunning = store().isRunning() && &run == &store().runs().back();
    return (isRunning ? tr("Partial: step %1 of %2.") : tr("Partial: stopped at step %1 of %2."))
        .arg(formatCount(history.step), formatCount(history.steps));
}

QString TrainingTab::describe(const GateRun& run) const {
    QStringList lines;
    if (const auto* level = run.result()) {
        if (!level->againstControl.empty())
            lines << tr("%1 against the control.").arg(describeEstimate(level->againstControl.front()));
        lines << tr("%1 off: %2 against the original.")
                     .arg(formatCount(level->mask().count()), describeEstimate(level->evaluation.estimates.front()));
        if (!run.target.isControl())
            lines << toQString(headscope::describe(roleSurvival(*level)));
    }
    lines << toQStrings(run.latest.notes) << toQString(run.latest.split.description)
          << tr("Checkpoints: %1").arg(fromPath(store().plan()->request.training.folder));
    lines.removeAll(QString());
    return lines.join('\n');
}

Figure TrainingTab::labelled(Figure figure, const QString& title) const {
    const auto* run = shownRun();
    if (!run)
        return {};
    const auto& request = store().plan()->request;
    figure.name = title.toLower().replace(' ', '-');
    figure.title = title;
    figure.caption = tr("%1 · gates, %2, mode %3, %4 steps. %5")
                         .arg(shortModelName(workbench().info()->request.model), targetTitle(run->target),
                              toQString(gateModeName(request.mode)), formatCount(request.training.steps),
                              toQString(run->latest.split.description));
    figure.caveat = caveatOf(*run);
    figure.command = gatesCommand(*store().plan());
    return figure;
}

} // namespace headscope
