#include "app/gui/pages/ablation/survivorview.h"

#include "app/gui/controls/setboxes.h"
#include "engine/study/maskuse.h"
#include "widgets/estimatetext.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/plots/pointplot.h"
#include "widgets/runbox.h"
#include "widgets/texttable.h"

#include <QPushButton>

namespace headscope {

SurvivorView::SurvivorView(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_controls(new TrialControls(desk, Experiment::SoleSurvivor)),
      m_table(new TextTable("survivors", tr("Each layer's best sole survivor"))), m_plot(new PointPlot),
      m_box(new RunBox(tr("Run"))), m_apply(new QPushButton(tr("Apply the row as the mask"))) {
    setObjectName("allButOne");
    m_plot->setAccessibleName(tr("Cost of keeping one head, by layer"));
    m_apply->setObjectName("applySurvivor");

    m_table->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    auto* results = new QVBoxLayout;
    results->addWidget(m_plot, 1);
    results->addWidget(m_table, 1);
    results->addWidget(m_apply, 0, Qt::AlignRight);
    m_box->arrange(this, m_controls, results);
    m_box->saver()->addFigure(tr("Cost by layer"), [this] { return figure(); });

    connect(m_box, &RunBox::startRequested, this, [this] { this->desk().runner.ask(m_controls->allButOne()); });
    connect(m_box, &RunBox::stopRequested, this, [this] { this->desk().runner.stop(m_controls->allButOne()); });
    connect(m_apply, &QPushButton::clicked, this, &SurvivorView::apply);
    connect(m_table, &QTableWidget::cellDoubleClicked, this, &SurvivorView::apply);
    connect(m_table, &QTableWidget::itemSelectionChanged, this,
            [this] { m_apply->setEnabled(!m_table->selectedItems().empty()); });
    connect(m_table, &QTableWidget::cellClicked, this,
            [this](int row) { this->desk().focus.setCurrentHead(survivorAt(row)); });
    connect(m_plot, &PointPlot::selectionEdited, &desk.focus, &Focus::setSelection);
    connect(m_plot, &PointPlot::headChosen, this, [this](HeadId head) {
        const auto survivors = m_controls->allButOne().survivors();
        m_table->selectRow(static_cast<int>(std::ranges::find(survivors, head) - survivors.begin()));
        this->desk().focus.setCurrentHead(head);
    });
    for (const auto signal : {&Focus::selectionChanged, &Focus::currentHeadChanged})
        connect(&desk.focus, signal, this, &SurvivorView::refreshIfVisible);
    connect(m_controls, &TrialControls::changed, this, &SurvivorView::refreshIfVisible);
    connect(&desk.trialTimer, &TrialTimer::changed, this, &SurvivorView::refreshIfVisible);
    follow(SweepAnalysis::description);
}

std::vector<SurvivorView::Row> SurvivorView::rowsOf(const AllButOneAnalysis& analysis) {
    const auto& choice = analysis.choice;
    const auto chosen = choice.estimates(choice.metrics.front());
    const auto tested = analysis.test ? analysis.test->estimates(analysis.testMetric()) : HeadEstimates();
    const auto candidates = choice.triedHeads();
    std::vector<Row> rows;
    for (const auto survivor : analysis.survivors()) {
        auto& row = rows.emplace_back(Row{.survivor = survivor, .chosen = chosen.at(survivor)});
        if (tested.contains(survivor))
            row.tested = tested.at(survivor);
        for (const auto head : candidates) {
            row.candidates += head.layer == survivor.layer ? 1 : 0;
            row.tried += head.layer == survivor.layer && chosen.contains(head) ? 1 : 0;
        }
    }
    return rows;
}

void SurvivorView::apply() {
    if (m_table->selectedItems().empty())
        return;
    const auto head = survivorAt(m_table->selectedItems().front()->row());
    desk().document.changeMask(maskKeepingOnly(head, desk().document.info()->layout, m_controls->sweep().subject.mask),
                               tr("Keep only %1").arg(toQString(head.name())));
}

void SurvivorView::refresh() {
    const auto analysis = m_controls->allButOne();
    const auto rows = rowsOf(analysis);
    showTable(analysis);
    showPlot(analysis);

    RunBox::State state{.caveat = m_controls->problem()};
    if (state.caveat.isEmpty()) {
        const auto [done, total, unit] = analysis.extent();
        const bool isRunning = desk().runner.isAsked(analysis);
        auto time = isRunning ? QString() : desk().trialTimer.describe({analysis.test.value_or(analysis.choice)});
        if (analysis.subject.second && !analysis.test && !time.isEmpty())
            time += tr(" + test");
        const auto lead = rows.empty() ? tr("Tries each head as the only one in its layer.") : describeWorst(rows);
        state = {isRunning, done < total, done, total, time, caveat(analysis), lead + "\n" + describeBasis(analysis)};
    }
    state.hasResults = !rows.empty();
    m_box->setState(state);
    m_apply->setEnabled(!m_table->selectedItems().empty());
}

void SurvivorView::showTable(const AllButOneAnalysis& analysis) {
    QStringList headings{tr("Survivor"),
                         tr("Change in %1 (95%)").arg(toQString(metricTitle(analysis.choice.metrics.front()))), "p"};
    if (analysis.subject.second)
        headings << tr("Held out: %1").arg(changeTitle(analysis.testMetric())) << "p";
    QList<QStringList> rows;
    for (const auto& [survivor, tried, candidates, chosen, tested] : rowsOf(analysis)) {
        QStringList cells{toQString(survivor.name()), describeChange(chosen), shortNumber(chosen.pValue)};
        if (tried < candidates)
            cells[0] += tr(" (%1 of %2 tried)").arg(tried).arg(candidates);
        if (tested)
            cells << describeChange(*tested) << shortNumber(tested->pValue);
        rows << cells;
    }
    m_table->setRows(headings, rows);
}

void SurvivorView::showPlot(const AllButOneAnalysis& analysis) {
    const auto metric = analysis.choice.metrics.front();
    const bool hasTests = analysis.test && !analysis.test->trials.empty();
    // Two metrics cannot share an axis, and the held-out figures are the ones to trust.
    const bool showsChoices = !hasTests || analysis.testMetric() == metric;
    const double offset = showsChoices && hasTests ? 0.16 : 0;
    PointPlot::Content content{
        .series = {tr("where chosen"), tr("held out")},
        .x = {tr("sole survivor of its layer")},
        .y = {showsChoices ? changeTitle(metric) : tr("held-out %1").arg(changeTitle(analysis.testMetric()))}};
    for (const auto& row : rowsOf(analysis)) {
        const auto name = toQString(row.survivor.name());
        const auto add = [&](const Estimate& estimate, int series) {
            const double position = static_cast<double>(content.x.categories.size()) + (series == 0 ? -offset : offset);
            content.points.push_back({row.survivor, position, estimate.change(), series, estimate.interval,
                                      row.tried == row.candidates, name + ": " + describeChange(estimate)});
        };
        if (showsChoices)
            add(row.chosen, 0);
        if (row.tested)
            add(*row.tested, 1);
        content.x.categories << name;
    }
    m_plot->setContent(std::move(content));
    m_plot->setMarks(desk().focus.currentHead(), desk().focus.selection());
}

QString SurvivorView::caveat(const AllButOneAnalysis& analysis) const {
    QStringList parts{toQString(analysis.choice.trials.empty() ? "" : analysis.partialCaveat())};
    if (const auto& second = analysis.subject.second)
        if (const auto reason = whyNotHeldOut(study(), second, analysis.subject.mask.ablation()); !reason.empty())
            parts << tr("The other set is not truly held out: %1.").arg(toQString(reason));
    return (parts << m_controls->baseCaveat()).join(' ').trimmed();
}

QString SurvivorView::describeBasis(const AllButOneAnalysis& analysis) const {
    const auto& second = analysis.subject.second;
    return toQString(analysis.summary()) + ' ' +
           (second ? tr("Held out: %1, all examples (%2).")
                         .arg(desk().document.nameOf(second), formatCount(std::ssize(infoOf(second).examples)))
                   : tr("Measuring on the examples that chose them flatters the survivors."));
}

QString SurvivorView::describeWorst(const std::vector<Row>& rows) {
    const bool isTested = std::ranges::all_of(rows, [](const Row& row) { return row.tested.has_value(); });
    const auto estimateOf = [isTested](const Row& row) { return isTested ? *row.tested : row.chosen; };
    const auto worst = std::ranges::max(rows, {}, [&](const Row& row) {
        return isLowerBetter(estimateOf(row).metric) ? estimateOf(row).change() : -estimateOf(row).change();
    });
    const auto estimate = estimateOf(worst);
    return (isTested ? tr("Worst layer, held out: %1, %2 %3") : tr("Worst layer: %1, %2 %3"))
        .arg(toQString(worst.survivor.layer.name()), toQString(metricTitle(estimate.metric)),
             formatMetricChange(estimate.change(), estimate.metric));
}

Figure SurvivorView::figure() {
    refresh();
    const auto analysis = m_controls->allButOne();
    auto figure = m_plot->figure();
    figure.name = "all-but-one";
    figure.title = tr("All but one: %1").arg(describeSet(desk().document, analysis.subject.set));
    figure.caption = describeBasis(analysis) + " " + tr("Bars are 95% intervals.");
    figure.caveat = caveat(analysis);
    figure.command = commandFor(analysis);
    figure.size = {std::max(560, 200 + 18 * static_cast<int>(analysis.survivors().size())), 320};
    figure.numbers = [analysis] { return analysis.table(); };
    return figure;
}

} // namespace headscope
