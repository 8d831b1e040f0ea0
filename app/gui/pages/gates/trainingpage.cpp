#include "app/gui/pages/gates/trainingpage.h"

#include "app/gui/controls/pruningtext.h"
#include "app/gui/pages/gates/trainingcontrols.h"
#include "app/gui/state/paths.h"
#include "engine/analyses/roles/roles.h"
#include "engine/core/errors.h"
#include "widgets/estimatetext.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/plots/heatmapview.h"
#include "widgets/runbox.h"

#include <QComboBox>
#include <QPushButton>

namespace headscope {
namespace {

constexpr std::array allPlots{TrainingPlot::Loss,    TrainingPlot::HeadsKept, TrainingPlot::HeldOut,
                              TrainingPlot::ByLayer, TrainingPlot::ByKind,    TrainingPlot::ByRole};

} // namespace

TrainingPage::TrainingPage(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_controls(new TrainingControls(desk)), m_heatmap(new HeatmapView(Qt::RightEdge)),
      m_box(new RunBox(tr("Train"))), m_view(compactBox("trainingView", tr("What the plots show"))),
      m_level(compactBox("trainingLevel", tr("The level of pruning that is shown"))),
      m_apply(new QPushButton(tr("Apply"))) {
    setObjectName("trainingPage");
    createFigures();
    m_view->addItems({tr("Progress"), tr("Heads kept")});
    m_apply->setObjectName("applyLevel");
    m_apply->setToolTip(tr("Makes this level's heads and weights the mask, to explore or to export"));

    auto* choices = new QHBoxLayout;
    choices->addWidget(m_view);
    choices->addWidget(m_level);
    choices->addWidget(m_apply);
    choices->addStretch();
    auto* body = new QGridLayout;
    body->addLayout(choices, 0, 0, 1, 2);
    body->addWidget(m_heatmap, 1, 0);
    // The two views take turns in the other three corners.
    for (const auto& [kind, plot] : m_plots) {
        const int corner = static_cast<int>(kind) % 3 + 1;
        body->addWidget(plot, 1 + corner / 2, corner % 2);
    }
    for (const int part : {0, 1}) {
        body->setColumnStretch(part, 1);
        body->setRowStretch(1 + part, 1);
    }
    m_heatmap->setMinimumHeight(m_plots.begin()->second->minimumHeight());
    m_box->arrange(this, m_controls, body);

    connect(m_box, &RunBox::startRequested, this, [this] {
        m_chosen.reset();
        this->desk().runner.ask(m_controls->question());
    });
    connect(m_box, &RunBox::stopRequested, this, [&desk] { desk.runner.stopAll(GateAnalysis::description); });
    connect(m_apply, &QPushButton::clicked, this,
            [this] { this->desk().curves.apply(GatePlan(result()->plan), GateTarget(shownRun()->target)); });
    connect(m_level, &QComboBox::activated, this, [this](int index) {
        m_chosen = result()->runs.at(index).target;
        refresh();
    });
    connect(m_view, &QComboBox::activated, this, &TrainingPage::refreshIfVisible);
    connect(m_controls, &TrainingControls::changed, this, &TrainingPage::refreshIfVisible);
    follow(GateAnalysis::description);
    connect(&desk.document, &Document::maskChanged, this, &TrainingPage::refreshIfVisible);
    connect(&desk.document, &Document::opened, this,
            [this, &desk] { m_heatmap->setHeadLayout(desk.document.info()->layout); });
}

void TrainingPage::createFigures() {
    m_heatmap->setObjectName("gateHeatmap");
    m_heatmap->setAccessibleName(tr("Probability that each gate is open"));
    m_box->saver()->addFigure(tr("Gates"),
                              [this] { return labelled(m_heatmap->figure(), m_heatmap->accessibleName()); });
    connect(m_heatmap, &HeatmapView::headChosen, &desk().focus, &Focus::setCurrentHead);
    connect(&desk().focus, &Focus::currentHeadChanged, this,
            [this] { m_heatmap->setCurrentHead(desk().focus.currentHead()); });
    m_heatmap->setDescriber([this](HeadId head) {
        const auto open = m_heatmap->scores().at(head);
        return toQString(head.name()) + ": " +
               (open ? tr("open with probability %1").arg(formatNumber(*open, 2)) : tr("no gate"));
    });
    for (const auto kind : allPlots) {
        auto* plot = m_plots[kind] = new CurvePlot;
        plot->setObjectName(titleOf(kind));
        plot->setAccessibleName(titleOf(kind));
        plot->setFocusPolicy(Qt::NoFocus);
        plot->setVisible(kind < TrainingPlot::ByLayer);
        m_box->saver()->addFigure(titleOf(kind), [this, kind, plot] {
            plot->setContent(trainingContent(kind, result(), shownRun()));
            auto figure = labelled(plot->figure(), titleOf(kind));
            figure.numbers = [plot] { return numbersOf(plot->content()); };
            return figure;
        });
    }
}

std::optional<double> TrainingPage::secondsLeft() {
    constexpr int fewestTimedSteps = 3;
    const auto* history = isRunning() && result() ? &result()->runs.back().latest.history : nullptr;
    const int step = history ? history->step : 0;
    const int last = std::exchange(m_lastStep, step);
    if (!history || step < last) {
        m_clock.invalidate();
    } else if (!m_clock.isValid() && last > 0 && step > last) {
        m_clock.start();
        m_firstTimedStep = step;
    }
    if (!m_clock.isValid() || step - m_firstTimedStep < fewestTimedSteps)
        return std::nullopt;
    const auto left = history->steps * std::ssize(result()->pending) - step;
    return static_cast<double>(m_clock.elapsed() * left) / 1000 / (step - m_firstTimedStep);
}

const GateRun* TrainingPage::shownRun() const {
    if (!result())
        return nullptr;
    const auto* chosen = m_chosen ? result()->find(*m_chosen) : nullptr;
    return chosen ? chosen : &result()->runs.back();
}

void TrainingPage::refresh() {
    const auto* run = shownRun();
    for (const auto& [kind, plot] : m_plots) {
        const bool isShown = (kind >= TrainingPlot::ByLayer) == (m_view->currentIndex() == 1);
        plot->setVisible(isShown);
        if (isShown)
            plot->setContent(trainingContent(kind, result(), run));
    }
    listLevels();
    showGates(run);
    showRun(run);
    const bool isApplied = run && run->result() && desk().curves.isApplied(result()->plan, run->target);
    m_apply->setEnabled(run && run->result() && !isApplied);
    m_apply->setText(isApplied ? tr("In use") : tr("Apply"));
}

void TrainingPage::listLevels() {
    QStringList titles;
    if (result())
        for (const auto& run : result()->runs)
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

void TrainingPage::showGates(const GateRun* run) {
    m_heatmap->setScores(run ? run->latest.openProbability : HeadScores(), tr("P(open)"), ColourMap::Sequential, 1);
    m_heatmap->setHeadMask(run ? run->latest.closed : HeadMask());
    std::map<HeadId, QString> badges;
    for (const auto& [head, roles] : run && run->result() ? run->result()->roles : HeadRoles())
        for (const auto role : roles)
            badges[head] += initialOf(role);
    m_heatmap->setBadges(std::move(badges));
}

void TrainingPage::showRun(const GateRun* run) {
    RunBox::State state{.isRunning = isRunning()};
    QStringList caveats{run ? caveatOf(*run) : QString()};
    try {
        const auto question = m_controls->question();
        const auto& plan = question.plan;
        const bool continues = result() && question.continues(*result());
        for (const auto& target : plan.targets) {
            const auto* known = continues ? result()->find(target) : nullptr;
            state.canRun = state.canRun || !known || !known->result();
            state.total += plan.request.training.steps;
            state.done += known ? known->latest.history.step : 0;
        }
        if (run && !continues)
            caveats << tr("These plots are of other settings than those above.");
    } catch (const InputError& error) {
        caveats << error.what();
    }
    if (const auto seconds = secondsLeft())
        state.time = describeDuration(*seconds);
    caveats.removeAll(QString());
    state.caveat = caveats.join(' ');
    state.summary = run ? describe(*run)
                        : tr("Fine-tunes a copy of the model with a gate on each head, and a penalty on open gates. "
                             "A run that is stopped goes on from its checkpoint, also after a restart.");
    state.hasResults = run && !run->latest.history.points.empty();
    m_box->setState(state);
}

QString TrainingPage::caveatOf(const GateRun& run) const {
    if (run.result())
        return {};
    const auto& history = run.latest.history;
    if (history.steps == 0)
        return tr("Preparing.");
    return (isRunning() && &run == &result()->runs.back() ? tr("Partial: step %1 of %2.")
                                                          : tr("Partial: stopped at step %1 of %2."))
        .arg(formatCount(history.step), formatCount(history.steps));
}

QString TrainingPage::describe(const GateRun& run) const {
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
          << tr("Checkpoints: %1").arg(fromPath(result()->plan.request.training.folder));
    lines.removeAll(QString());
    return lines.join('\n');
}

Figure TrainingPage::labelled(Figure figure, const QString& title) const {
    const auto* run = shownRun();
    if (!run)
        return {};
    const auto& request = result()->plan.request;
    figure.name = title.toLower().replace(' ', '-');
    figure.title = title;
    figure.caption = tr("%1 · gates, %2, mode %3, %4 steps. %5")
                         .arg(shortModelName(desk().document.info()->request.model), targetTitle(run->target),
                              toQString(gateModeName(request.mode)), formatCount(request.training.steps),
                              toQString(run->latest.split.description));
    figure.caveat = caveatOf(*run);
    figure.command = commandFor(*result());
    return figure;
}

} // namespace headscope
