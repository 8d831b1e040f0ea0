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
      m_card(new ImpactCard), m_resume(new QPushButton(tr("Resume"))), m_history(new HistoryPlot) {
    setFixedWidth(fontMetrics().averageCharWidth() * 50);
    m_headsOff->setObjectName("headsOff");
    m_resume->setObjectName("resume");
    m_search->setAccessibleName(tr("Search"));
    m_search->addItem(tr("Greedy"), 1);
    for (const int beam : {2, 4, 5, 8})
        m_search->addItem(tr("Beam %1").arg(beam), beam);
    connect(m_search, &QComboBox::activated, this, [this] { m_workbench.setBeam(m_search->currentData().toInt()); });
    connect(m_resume, &QPushButton::clicked, &workbench, &Workbench::evaluate);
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
    m_card->setState({metricsOf(info->task).front(), evaluation, m_workbench.isEvaluating(), m_workbench.hasData()});
    m_resume->setVisible(m_workbench.hasData() && !m_workbench.isEvaluating() &&
                         !(evaluation && evaluation->isComplete()));

    std::vector<HistoryPlot::Point> points;
    const auto& history = m_workbench.history();
    for (int edit = 0; edit < std::ssize(history); ++edit)
        if (const auto& measured = history[edit].evaluation)
            points.push_back({edit, measured->estimates.front(), measured->isComplete()});
    m_history->setPoints(points, static_cast<int>(history.size()) - 1, m_workbench.undoStack()->index());
}

} // namespace headscope
