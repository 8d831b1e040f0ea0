#include "app/gui/pages/ablation/survivorview.h"

#include "app/gui/state/opensets.h"
#include "app/gui/state/resultcommands.h"
#include "app/gui/state/secondset.h"
#include "widgets/estimatetext.h"
#include "widgets/figuresaver.h"
#include "widgets/look.h"
#include "widgets/pointplot.h"
#include "widgets/runbox.h"
#include "widgets/texttable.h"

#include <QBoxLayout>
#include <QPushButton>

namespace headscope {

SurvivorView::SurvivorView(Workbench& workbench, TrialStore& store, TrialControls& controls, QWidget* parent)
    : LazyView(workbench, parent), m_store(store), m_controls(controls),
      m_table(new TextTable("survivors", tr("Each layer's best sole survivor"))), m_plot(new PointPlot),
      m_box(new RunBox(tr("Run"))), m_apply(new QPushButton(tr("Apply the row as the mask"))) {
    setObjectName("allButOne");
    m_plot->setAccessibleName(tr("Cost of keeping one head, by layer"));
    m_apply->setObjectName("applySurvivor");
    m_box->addWidget(m_apply);
    auto* layout = new QHBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(12);
    layout->addWidget(m_table);
    layout->addWidget(m_plot, 1);
    layout->addWidget(m_box);
    m_box->saver()->addFigure(tr("Cost by layer"), [this] { return figure(); });

    connect(m_box, &RunBox::startRequested, this, &SurvivorView::start);
    connect(m_box, &RunBox::stopRequested, this, [this] { m_store.stop(nextPlan()); });
    connect(m_apply, &QPushButton::clicked, this, &SurvivorView::apply);
    connect(m_table, &QTableWidget::cellDoubleClicked, this, &SurvivorView::apply);
    connect(m_table, &QTableWidget::itemSelectionChanged, this,
            [this] { m_apply->setEnabled(!m_table->selectedItems().empty()); });
    connect(m_table, &QTableWidget::cellClicked, this,
            [this](int row) { this->workbench().setCurrentHead(m_rows.at(row).survivor); });
    connect(m_plot, &PointPlot::selectionEdited, &workbench, &Workbench::setSelection);
    connect(m_plot, &PointPlot::headChosen, this, [this](HeadId head) {
        m_table->selectRow(static_cast<int>(std::ranges::find(m_rows, head, &Row::survivor) - m_rows.begin()));
        this->workbench().setCurrentHead(head);
    });
    for (const auto signal : {&Workbench::selectionChanged, &Workbench::currentHeadChanged})
        connect(&workbench, signal, this, &SurvivorView::refreshIfVisible);
    connect(&controls, &TrialControls::changed, this, &SurvivorView::refreshIfVisible);
    connect(&store, &TrialStore::changed, this, &SurvivorView::refreshIfVisible);

    connect(&store, &TrialStore::finished, this, [this](const TrialPlan& plan) {
        if (const auto found = std::ranges::find(m_pendingTests, plan, &PendingTest::choice);
            found != m_pendingTests.end()) {
            const auto test = withSurvivors(found->test, plan);
            m_pendingTests.erase(found);
            m_store.start(test);
        }
    });
    connect(&workbench, &Workbench::secondSetChanged, this, [this] { m_pendingTests.clear(); });
}

TrialPlan SurvivorView::withSurvivors(TrialPlan test, const TrialPlan& choice) const {
    if (m_store.remainderOf(choice).heads.empty())
        for (const auto& [layer, head] : bestSurvivors(m_store.estimates(choice)))
            test.heads.push_back(head);
    return test;
}

TrialPlan SurvivorView::nextPlan() const {
    auto choice = m_controls.plan();
    const auto test = m_controls.heldOutPlan();
    if (!test || m_store.isStarted(choice) || !m_store.remainderOf(choice).heads.empty())
        return choice;
    return withSurvivors(*test, choice);
}

void SurvivorView::start() {
    const auto plan = nextPlan();
    m_pendingTests.remove_if([&plan](const PendingTest& pending) { return pending.choice == plan; });
    if (const auto test = m_controls.heldOutPlan(); test && test->workspace != plan.workspace)
        m_pendingTests.push_back({plan, *test});
    m_store.start(plan);
}

void SurvivorView::apply() {
    if (m_table->selectedItems().empty())
        return;
    const auto head = m_rows.at(m_table->selectedItems().front()->row()).survivor;
    workbench().changeMask(maskKeepingOnly(head, workbench().info()->layout, m_controls.plan().base),
                           tr("Keep only %1").arg(toQString(head.name())));
}

void SurvivorView::refresh() {
    const auto choice = m_controls.plan();
    const auto test = m_controls.heldOutPlan();
    m_choices = m_store.estimates(choice);
    m_tests = test ? m_store.estimates(withSurvivors(*test, choice)) : HeadEstimates();
    m_rows.clear();
    for (const auto& [layer, survivor] : bestSurvivors(m_choices)) {
        auto& row = m_rows.emplace_back(Row{survivor});
        for (const auto head : choice.heads) {
            row.candidates += head.layer == layer ? 1 : 0;
            row.tried += head.layer == layer && m_choices.contains(head) ? 1 : 0;
        }
    }
    showTable();
    showPlot();

    const auto next = nextPlan();
    const auto left = std::ssize(m_store.remainderOf(next).heads);
    auto time = m_store.describeTime({next});
    if (test && test->workspace != next.workspace && !time.isEmpty())
        time += tr(" + test");
    QString summary;
    if (!choice.heads.empty())
        summary = (m_rows.empty() ? tr("Tries each head as the only one in its layer.") : describeWorst()) + "\n" +
                  describeBasis();
    m_box->setState({m_store.isStarted(next), left > 0, std::ssize(next.heads) - left, std::ssize(next.heads), time,
                     choice.heads.empty() ? m_controls.problem() : caveat(), summary});
    m_box->saver()->setEnabled(!m_rows.empty());
    m_apply->setVisible(!m_rows.empty());
    m_apply->setEnabled(!m_table->selectedItems().empty());
}

void SurvivorView::showTable() {
    const auto test = m_controls.heldOutPlan();
    QStringList headings{tr("Survivor"), tr("Change in %1 (95%)").arg(toQString(metricTitle(m_controls.plan().metric))),
                         "p"};
    if (test)
        headings << tr("Held out: %1").arg(changeTitle(test->metric)) << "p";
    QList<QStringList> rows;
    for (const auto& [survivor, tried, candidates] : m_rows) {
        QStringList cells{toQString(survivor.name())};
        if (tried < candidates)
            cells[0] += tr(" (%1 of %2 tried)").arg(tried).arg(candidates);
        for (const auto* estimates : {&m_choices, &m_tests})
            if (const auto found = estimates->find(survivor); found != estimates->end())
                cells << describeChange(found->second) << shortNumber(found->second.pValue);
        rows << cells;
    }
    m_table->setRows(headings, rows);
}

void SurvivorView::showPlot() {
    const auto metric = m_controls.plan().metric;
    const auto test = m_controls.heldOutPlan();
    // Two metrics cannot share an axis, and the held-out figures are the ones to trust.
    const bool showsChoices = m_tests.empty() || test->metric == metric;
    const double offset = showsChoices && !m_tests.empty() ? 0.16 : 0;
    PointPlot::Content content{
        .series = {tr("where chosen"), tr("held out")},
        .x = {tr("sole survivor of its layer")},
        .y = {showsChoices ? changeTitle(metric) : tr("held-out %1").arg(changeTitle(test->metric))}};
    for (const auto& row : m_rows) {
        const auto name = toQString(row.survivor.name());
        const auto add = [&](const Estimate& estimate, int series) {
            const double position = static_cast<double>(content.x.categories.size()) + (series == 0 ? -offset : offset);
            content.points.push_back({row.survivor, position, estimate.change(), series, estimate.interval,
                                      row.tried == row.candidates, name + ": " + describeChange(estimate)});
        };
        if (showsChoices)
            add(m_choices.at(row.survivor), 0);
        if (m_tests.contains(row.survivor))
            add(m_tests.at(row.survivor), 1);
        content.x.categories << name;
    }
    m_plot->setContent(std::move(content));
    m_plot->setMarks(workbench().currentHead(), workbench().selection());
}

QString SurvivorView::caveat() const {
    const auto heads = std::ssize(m_controls.plan().heads);
    QStringList parts;
    if (!m_choices.empty() && std::ssize(m_choices) < heads)
        parts << tr("Partial: %1 of %2 heads tried.").arg(formatCount(std::ssize(m_choices)), formatCount(heads));
    else if (m_controls.heldOutPlan() && m_tests.size() < m_rows.size())
        parts << tr("Partial: %1 of %2 survivors tested on the other set.").arg(m_tests.size()).arg(m_rows.size());
    if (const auto test = m_controls.heldOutPlan())
        if (const auto reason = whyNotHeldOut(workbench(), test->workspace, test->base.ablation()); !reason.isEmpty())
            parts << tr("The other set is not truly held out: %1.").arg(reason);
    if (const auto base = m_controls.baseCaveat(); !base.isEmpty())
        parts << base;
    return parts.join(' ');
}

QString SurvivorView::describeBasis() const {
    const auto plan = m_controls.plan();
    const auto test = m_controls.heldOutPlan();
    return tr("Chosen by %1 on %2; %3. %4")
        .arg(toQString(metricTitle(plan.metric)), describeExamples(plan), describeConditions(plan),
             test
                 ? tr("Held out: %1, %2.").arg(workbench().secondSet().nameOf(test->workspace), describeExamples(*test))
                 : tr("Measuring on the examples that chose them flatters the survivors."));
}

QString SurvivorView::describeWorst() const {
    const bool isTested = m_tests.size() == m_rows.size();
    const auto& estimates = isTested ? m_tests : m_choices;
    const auto harmOf = [&estimates](const Row& row) {
        const auto& estimate = estimates.at(row.survivor);
        return isLowerBetter(estimate.metric) ? estimate.change() : -estimate.change();
    };
    const auto worst = std::ranges::max(m_rows, {}, harmOf).survivor;
    const auto& estimate = estimates.at(worst);
    return (isTested ? tr("Worst layer, held out: %1, %2 %3") : tr("Worst layer: %1, %2 %3"))
        .arg(toQString(worst.layer.name()), toQString(metricTitle(estimate.metric)),
             formatMetricChange(estimate.change(), estimate.metric));
}

CsvTable SurvivorView::numbers() const {
    CsvTable table{withEstimateColumns(headColumns({"data", "is_best"}))};
    table.back().emplace_back("sample");
    const auto add = [&](const HeadEstimates& estimates, const char* data, const CsvCell& sample) {
        for (const auto& [head, estimate] : estimates) {
            const bool isBest = std::ranges::count(m_rows, head, &Row::survivor) > 0;
            table.emplace_back(withEstimate(headRow(head, {data, isBest ? 1 : 0}), estimate)).push_back(sample);
        }
    };
    const auto plan = m_controls.plan();
    add(m_choices, "choice", plan.isSample() ? plan.sample : CsvCell());
    add(m_tests, "held-out", {});
    return withConditions(std::move(table), plan);
}

Figure SurvivorView::figure() {
    refresh();
    auto figure = m_plot->figure();
    figure.name = "all-but-one";
    figure.title = tr("All but one: %1").arg(describeSet(workbench(), m_controls.plan().workspace));
    figure.caption = describeBasis() + " " + tr("Bars are 95% intervals.");
    figure.caveat = caveat();
    auto plan = m_controls.plan();
    const auto choiceMetric = plan.metric;
    const auto test = m_controls.heldOutPlan();
    plan.metric = test ? test->metric : choiceMetric;
    auto command = trialsCommand(workbench(), plan);
    if (test)
        command.secondSet(infoOf(plan.workspace).request, dataRequestOf(test->workspace))
            .metrics("--choose-by", {choiceMetric});
    figure.command = command.text();
    figure.size = {std::max(560, 200 + 18 * static_cast<int>(m_rows.size())), 320};
    figure.numbers = [this] { return numbers(); };
    return figure;
}

} // namespace headscope
