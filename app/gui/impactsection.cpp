#include "app/gui/impactsection.h"

#include "widgets/historyplot.h"
#include "widgets/impactcard.h"
#include "widgets/look.h"

#include <QBoxLayout>
#include <QComboBox>
#include <QLabel>
#include <QPushButton>

namespace headscope {

ImpactSection::ImpactSection(Workbench& workbench, QWidget* parent)
    : QWidget(parent), m_workbench(workbench), m_headsOff(headingLabel({}, 1.1)), m_search(new QComboBox),
      m_card(new ImpactCard), m_resume(new QPushButton(tr("Resume"))), m_history(new HistoryPlot),
      m_completeHistory(new QPushButton(tr("Measure the other edits"))) {
    setFixedWidth(fontMetrics().averageCharWidth() * 50);
    m_headsOff->setObjectName("headsOff");
    m_resume->setObjectName("resume");
    m_completeHistory->setObjectName("completeHistory");
    m_completeHistory->setToolTip(tr("Some edits have no point, because they were not measured in this metric."));
    m_search->setObjectName("search");
    m_search->setAccessibleName(tr("Search"));
    m_search->addItem(tr("Greedy"), 1);
    for (const int beam : {2, 4, 5, 8})
        m_search->addItem(tr("Beam %1").arg(beam), beam);
    connect(m_search, &QComboBox::activated, this, [this] { m_workbench.setBeam(m_search->currentData().toInt()); });
    connect(m_resume, &QPushButton::clicked, &workbench, &Workbench::evaluate);
    connect(m_completeHistory, &QPushButton::clicked, &workbench, &Workbench::completeHistory);
    connect(m_card, &ImpactCard::metricChosen, &workbench, &Workbench::setMetric);
    connect(&workbench, &Workbench::evaluationChanged, this, &ImpactSection::refresh);

    auto* heading = new QHBoxLayout;
    heading->addWidget(m_headsOff, 1);
    heading->addWidget(m_resume);
    heading->addWidget(m_search);
    heading->addStrut(m_resume->sizeHint().height());
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addLayout(heading);
    layout->addWidget(m_card);
    layout->addWidget(m_history, 1);
    layout->addWidget(m_completeHistory);
}

void ImpactSection::refresh() {
    const auto* info = m_workbench.info();
    if (!info)
        return;
    const auto& evaluation = m_workbench.evaluation();
    m_headsOff->setText(
        tr("%1 of %2 heads off")
            .arg(formatCount(m_workbench.mask().count()), formatCount(std::ssize(info->layout.heads()))));
    m_search->setVisible(info->task == Task::Translation);
    m_search->setCurrentIndex(m_search->findData(m_workbench.beam()));
    m_card->setState({.metric = m_workbench.metric(),
                      .evaluation = evaluation,
                      .isRunning = m_workbench.isEvaluating(),
                      .hasData = m_workbench.hasData(),
                      .task = info->task,
                      .hasAnswers = info->hasAnswers,
                      .metrics = info->availableMetrics()});
    const bool isIdle = m_workbench.hasData() && !m_workbench.isEvaluating();
    const bool isComplete = evaluation && evaluation->isComplete();
    m_resume->setVisible(isIdle && !isComplete);
    // Edit 0 is the original, whose change is known without measuring.
    m_completeHistory->setVisible(isIdle && isComplete && m_workbench.unmeasuredEdit().value_or(0) > 0);
    showHistory();
}

void ImpactSection::showHistory() {
    const auto metric = m_workbench.metric();
    const auto& history = m_workbench.history();
    std::vector<HistoryPlot::Point> points;
    for (int edit = 0; edit < std::ssize(history); ++edit)
        if (const auto* measured = history[edit].bestFor(metric))
            points.push_back(
                {edit, *std::ranges::find(measured->estimates, metric, &Estimate::metric), measured->isComplete()});
    m_history->setPoints(metric, std::move(points), static_cast<int>(history.size()) - 1,
                         m_workbench.undoStack()->index());
}

} // namespace headscope
