#include "app/gui/pages/impact/impactsection.h"

#include "app/gui/controls/choicemenus.h"
#include "app/gui/pages/impact/heldoutsection.h"
#include "app/gui/pages/impact/impactcard.h"
#include "app/gui/pages/impact/weightssection.h"
#include "app/gui/state/ablationchoice.h"
#include "engine/core/wording.h"
#include "widgets/estimatetext.h"
#include "widgets/figuresaver.h"
#include "widgets/historyplot.h"
#include "widgets/layouts.h"

#include <QComboBox>
#include <QLabel>
#include <QPushButton>

namespace headscope {

ImpactSection::ImpactSection(Desk& desk, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_headsOff(headingLabel({}, 1.1)),
      m_ablation((new AblationMenu(desk))->createButton("ablationKind", {})), m_search(new QComboBox),
      m_card(new ImpactCard), m_resume(new QPushButton(tr("Resume"))), m_history(new HistoryPlot),
      m_completeHistory(new QPushButton(tr("Measure the other edits"))) {
    setFixedWidth(fontMetrics().averageCharWidth() * 50);
    m_headsOff->setObjectName("headsOff");
    m_headsOff->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Preferred);
    m_ablation->setToolTip(tr("The kind of ablation: what stands in for a head that is off"));
    m_resume->setObjectName("resume");
    m_completeHistory->setObjectName("completeHistory");
    m_completeHistory->setToolTip(tr("Some edits have no point, because they were not measured in this metric."));
    m_search->setObjectName("search");
    m_search->setAccessibleName(tr("Search"));
    m_search->addItem(tr("Greedy"), 1);
    for (const int beam : {2, 4, 5, 8})
        m_search->addItem(tr("Beam %1").arg(beam), beam);
    connect(m_search, &QComboBox::activated, this,
            [this] { m_desk.document.setBeam(m_search->currentData().toInt()); });
    connect(m_resume, &QPushButton::clicked, &desk.impact, &LiveImpact::evaluate);
    connect(m_completeHistory, &QPushButton::clicked, &desk.impact, &LiveImpact::completeHistory);
    connect(m_card, &ImpactCard::metricChosen, &desk.document, &Document::setMetric);
    connect(&desk.impact, &LiveImpact::changed, this, &ImpactSection::refresh);
    connect(&desk.ablation, &AblationChoice::preparingChanged, this, &ImpactSection::refresh);

    auto* heading = new QHBoxLayout;
    heading->addWidget(m_headsOff, 1);
    heading->addWidget(m_ablation);
    heading->addWidget(m_search);
    heading->addStrut(m_resume->sizeHint().height());
    auto* save = new FigureSaver([this] { return historyFigure(); });
    save->setObjectName("saveHistory");
    // The button lies over the plot's corner, which is empty.
    auto* history = new QGridLayout;
    history->addWidget(m_history, 0, 0);
    history->addWidget(save, 0, 0, Qt::AlignBottom | Qt::AlignRight);
    auto* layout = columnIn(this, 4);
    layout->addLayout(heading);
    layout->addWidget(new WeightsSection(desk));
    layout->addWidget(m_card);
    layout->addWidget(m_resume);
    layout->addWidget(new HeldOutSection(desk));
    layout->addLayout(history, 1);
    layout->addWidget(m_completeHistory);
}

void ImpactSection::refresh() {
    const auto* info = m_desk.document.info();
    if (!info)
        return;
    const auto evaluation = m_desk.impact.evaluation();
    m_headsOff->setText(
        tr("%1 of %2 heads off")
            .arg(formatCount(m_desk.document.mask().count()), formatCount(std::ssize(info->layout.heads()))));
    const auto& ablation = m_desk.document.mask().ablation();
    const auto kind = toQString(ablationName(ablation.kind));
    m_ablation->setText(kind.front().toUpper() + kind.mid(1));
    m_search->setVisible(info->task->writes());
    chooseOrAdd(m_search, m_desk.document.decoding().beam, tr("Beam %1").arg(m_desk.document.decoding().beam));
    m_card->setState({.metric = m_desk.document.metric(),
                      .evaluation = evaluation,
                      .isRunning = m_desk.impact.isEvaluating(),
                      .hasData = m_desk.document.hasData(),
                      .task = info->task,
                      .hasAnswers = info->hasAnswers,
                      .metrics = info->availableMetrics(),
                      .ablation = ablation,
                      .preparing = m_desk.ablation.preparing()});
    const bool isIdle = m_desk.document.hasData() && !m_desk.impact.isEvaluating();
    const bool isComplete = evaluation && evaluation->isComplete();
    m_resume->setVisible(isIdle && !isComplete);
    // Edit 0 is the original, whose change is known without measuring.
    m_completeHistory->setVisible(isIdle && isComplete && m_desk.impact.unmeasuredEdit().value_or(0) > 0);
    showHistory();
}

void ImpactSection::showHistory() {
    const auto metric = m_desk.document.metric();
    const auto& history = m_desk.document.study().history;
    std::vector<HistoryPlot::Point> points;
    for (int edit = 0; edit < std::ssize(history); ++edit)
        if (const auto measured = m_desk.impact.evaluation(edit))
            points.push_back({edit, measured->estimates.front(), measured->isComplete()});
    m_history->setPoints(metric, std::move(points), static_cast<int>(history.size()) - 1,
                         m_desk.document.undoStack()->index());
}

Figure ImpactSection::historyFigure() const {
    QStringList kinds;
    QStringList refitted;
    QStringList caveats;
    const Ablation* last = nullptr;
    for (const auto& point : m_history->points()) {
        const auto& entry = m_desk.document.study().history.at(point.edit);
        const auto& mask = entry.mask;
        if (mask.weights())
            refitted << tr("Edit %1 has weights %2.").arg(point.edit).arg(toQString(mask.weights()->description));
        caveats << m_desk.impact.caveat(point.edit);
        if (!mask.isEmpty() && (!last || *last != mask.ablation())) {
            last = &mask.ablation();
            kinds << tr("From edit %1, ablation: %2.").arg(point.edit).arg(toQString(last->description()));
        }
    }
    auto figure = m_history->figure();
    figure.name = "history";
    figure.title = tr("Impact after each edit of the mask");
    figure.caption = tr("%1. Whiskers are 95% intervals, given from 30 examples. %2")
                         .arg(toQString(spellWorkspace(*m_desk.document.info())), (kinds + refitted).join(' '));
    if (!std::ranges::all_of(m_history->points(), &HistoryPlot::Point::isFinal))
        caveats.prepend(tr("Some edits are estimates from a part of the examples, and are drawn hollow"));
    caveats.removeAll(QString());
    caveats.removeDuplicates();
    figure.caveat = caveats.join(" · ");
    figure.command = m_desk.impact.command();
    figure.numbers = [this] { return historyNumbers(); };
    return figure;
}

CsvTable ImpactSection::historyNumbers() const {
    CsvTable table{withEstimateColumns({"edit", "mask", "ablation", "examples"})};
    table.front().emplace_back("weights");
    table.reserve(m_history->points().size() + 1);
    for (const auto& point : m_history->points()) {
        const auto& entry = m_desk.document.study().history.at(point.edit);
        table.push_back(withEstimate({point.edit, entry.mask.spelling(m_desk.document.info()->layout),
                                      entry.mask.ablation().description(), m_desk.impact.evaluation(point.edit)->done},
                                     point.estimate, point.isFinal));
        table.back().emplace_back(weightsName(entry.mask));
    }
    return table;
}

} // namespace headscope
