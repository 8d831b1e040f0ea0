#include "app/gui/pages/shrink/shrinkpage.h"

#include "app/gui/controls/pruningtext.h"
#include "app/gui/export/exportdialog.h"
#include "app/gui/export/reportdialog.h"
#include "app/gui/pages/shrink/pruningcontrols.h"
#include "app/gui/pages/shrink/shrinkresults.h"
#include "app/gui/state/paths.h"
#include "engine/analyses/prune/prune.h"
#include "widgets/controlnames.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/pageheader.h"

#include <QPushButton>
#include <QScrollArea>
#include <QToolButton>

namespace headscope {

ShrinkPage::ShrinkPage(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_header(new PageHeader(tr("How much faster can it be?"))),
      m_controls(new PruningControls(desk)), m_saver(new FigureSaver),
      m_again(quietButton("shrinkAgain", tr("Shrink again"), "shrink")),
      m_report(quietButton("shrinkReport", tr("Save report…"), "share")) {
    setObjectName("shrinkPage");
    for (auto* control : std::initializer_list<QWidget*>{m_again, m_saver, m_report})
        m_header->addControl(control);
    m_controls->setContentsMargins(0, 0, spacing::usual, 0);
    auto* steps = scrollerAround(m_controls, tr("The goal and the data"));
    steps->setFixedWidth(fontMetrics().averageCharWidth() * 50);
    auto* body = new QHBoxLayout;
    body->addWidget(steps);
    body->addWidget(divider(Qt::Vertical));
    body->addWidget(new ShrinkResults(desk, m_saver), 1);
    auto* layout = pageIn(this);
    layout->addWidget(m_header);
    layout->addLayout(body, 1);
    setFocusProxy(m_header->primary());

    connect(m_header->primary(), &QPushButton::clicked, this, &ShrinkPage::takeStep);
    connect(m_again, &QToolButton::clicked, this, &ShrinkPage::run);
    connect(m_report, &QToolButton::clicked, this, [this, &desk] { (new ReportDialog(desk, window()))->open(); });
    connect(&desk.curves, &CurveBrowser::changed, this, &ShrinkPage::refreshIfVisible);
    connect(m_controls, &PruningControls::changed, this, &ShrinkPage::refreshIfVisible);
    connect(&desk.document, &Document::maskChanged, this, &ShrinkPage::refreshIfVisible);
    connect(&desk.exports, &Exports::changed, this, &ShrinkPage::refreshIfVisible);
    connect(&desk.activities, &Activities::changed, this, [this] {
        if (isVisible() && this->desk().curves.running())
            showFinding(Step::Stop);
    });
}

bool ShrinkPage::canRun() const {
    return !desk().curves.running() && m_controls->problem().isEmpty();
}

void ShrinkPage::run() {
    if (!canRun())
        return;
    m_controls->keepBudget();
    desk().curves.start(m_controls->plans());
}

const PruningCurve* ShrinkPage::curveOfGoal() const {
    const auto place = desk().curves.current();
    if (!place || !m_controls->problem().isEmpty())
        return nullptr;
    const auto& curve = desk().curves.curve(place->curve);
    const auto isItsPlan = [&curve](PruningPlan plan) {
        // The page has no say in how speed is measured.
        plan.request.timed = curve.plan.request.timed;
        plan.request.countsOperations = curve.plan.request.countsOperations;
        return curve.follows(plan);
    };
    return std::ranges::any_of(m_controls->plans(), isItsPlan) ? &curve : nullptr;
}

bool ShrinkPage::isResultInUse() const {
    const auto* curve = curveOfGoal();
    return curve && !desk().document.mask().isEmpty() &&
           desk().curves.isApplied(*curve, desk().curves.point(*desk().curves.current()));
}

ShrinkPage::Step ShrinkPage::nextStep() const {
    if (!desk().document.hasData())
        return Step::AddData;
    if (desk().curves.running())
        return Step::Stop;
    if (!isResultInUse())
        return Step::Shrink;
    return desk().exports.isRunning()        ? Step::AwaitExport
           : desk().exports.hasCurrentMask() ? Step::CopyCode
                                             : Step::Export;
}

void ShrinkPage::takeStep() {
    switch (nextStep()) {
    case Step::AddData: emit desk().opener.setWanted(); break;
    case Step::Shrink: run(); break;
    case Step::Stop: desk().curves.stop(); break;
    case Step::Export: showExportDialog(desk(), window()); break;
    case Step::CopyCode: desk().exports.copyLoadingCode(); break;
    case Step::AwaitExport: break;
    }
}

void ShrinkPage::refresh() {
    const auto step = nextStep();
    const QStringList titles{tr("Add a test set…"), tr("Shrink"),     tr("Stop"),
                             tr("Export…"),         tr("Exporting…"), tr("Copy loading code")};
    m_header->primary()->setText(titles.at(static_cast<int>(step)));
    m_header->primary()->setEnabled(step == Step::Shrink ? canRun() : step != Step::AwaitExport);
    const auto* running = desk().curves.running();
    m_header->setProgress(running != nullptr, running ? std::ssize(running->points) : 0,
                          running ? PruneAnalysis(*running).extent().total : 0);
    m_again->setVisible(step >= Step::Export);
    m_report->setVisible(step >= Step::Export);
    m_saver->setEnabled(desk().curves.current().has_value());
    m_controls->showCheck();
    showFinding(step);
}

void ShrinkPage::showFinding(Step step) {
    if (step == Step::Stop) {
        const auto waiting = desk().runner.queueOf(PruneAnalysis::description).size() - 1;
        return m_header->setFinding(desk().pruningClock.describe() + '.' +
                                    (waiting > 0 ? tr(" %1 more to run.").arg(waiting) : QString()));
    }
    if (const auto problem = m_controls->problem(); !problem.isEmpty())
        return m_header->setFinding(withControlNames(problem), Tone::Caution);
    const auto* curve = curveOfGoal();
    if (const auto place = desk().curves.current(); place && !desk().curves.curve(place->curve).isFinished)
        return m_header->setFinding(
            step == Step::Shrink
                ? tr("The run was stopped. With the same goal, Shrink goes on from its last step. You can "
                     "also use a point as it is, but its figures then do not count as held out.")
                : tr("A point of the stopped run is in use, and its figures do not count as held out. "
                     "“Shrink again” goes on from the last step."),
            Tone::Caution);
    if (!curve)
        return m_header->setFinding(
            tr("Set a goal and press Shrink. The original stays as it is, and the result becomes the model in use."));
    if (curve->points.size() == 1)
        return m_header->setFinding(
            tr("No step could be shown to keep to the budget. Allow a larger loss, or add more data."), Tone::Caution);
    const auto& request = curve->plan.request;
    const auto& last = curve->points.back();
    const auto shortfall =
        request.speedUp && !curve->reachesSpeed()
            ? (request.maxDrop ? tr("The budget stopped it at %1× of the %2× that you asked for. A larger one, or more "
                                    "data, goes further. ")
                               : tr("It reached %1× of the %2× that you asked for. "))
                  .arg(formatNumber(last.speedUp().value_or(1), 2), QString::number(*request.speedUp))
            : QString();
    const auto next = step == Step::Shrink ? tr("Click a point to use its model.")
                      : step == Step::CopyCode
                          ? tr("It is exported to %1.").arg(fromPath(desk().exports.last()->folder))
                      : step == Step::AwaitExport ? tr("It is being written, reloaded and checked.")
                                                  : tr("The result is in use on every page, and ready to export.");
    const bool isPicked = step != Step::Shrink && &desk().curves.point(*desk().curves.current()) != &last;
    const auto picked = isPicked ? tr(" You chose it by its figures, so they do not count as held out.") : QString();
    m_header->setFinding(shortfall + next + picked, shortfall.isEmpty() ? Tone::Plain : Tone::Caution);
}

} // namespace headscope
