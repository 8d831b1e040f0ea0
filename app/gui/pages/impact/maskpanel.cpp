#include "app/gui/pages/impact/maskpanel.h"

#include "app/gui/controls/choicemenus.h"
#include "app/gui/pages/impact/heldoutsection.h"
#include "app/gui/pages/impact/impacttext.h"
#include "app/gui/pages/impact/weightssection.h"
#include "app/gui/state/ablationchoice.h"
#include "engine/core/wording.h"
#include "widgets/estimatetext.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/layouts.h"
#include "widgets/plots/historyplot.h"

#include <QComboBox>
#include <QLabel>
#include <QLineEdit>
#include <QPushButton>

namespace headscope {

MaskPanel::MaskPanel(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_spelling(new QLineEdit),
      m_ablation((new AblationMenu(desk))->createButton("ablationKind", {})),
      m_search(compactBox("search", tr("Search"))), m_searchRow(titled(tr("Search"), m_search)),
      m_ablationNote(asParagraph(plainLabel())), m_unit(asParagraph(plainLabel({}, Tone::Muted))),
      m_caveat(asParagraph(plainLabel())), m_details(asParagraph(plainLabel())), m_history(new HistoryPlot),
      m_completeHistory(pushButton("completeHistory", tr("Measure the other edits"),
                                   tr("Some edits have no point, because they were not measured in this metric."))) {
    m_spelling->setObjectName("maskText");
    m_spelling->setAccessibleName(tr("Heads off"));
    m_spelling->setMaxLength(std::numeric_limits<int>::max());
    m_spelling->setPlaceholderText(tr("None"));
    m_spelling->setToolTip(
        plainToolTip(tr("Type heads and press Enter. After an @ a head is off only there: at a token's "
                        "index, as in dec.5.5@-1, or at a word, as in @John#2 or @{wrong}#2.")));
    connect(m_spelling, &QLineEdit::returnPressed, this,
            [this, &desk] { desk.document.setMaskFromText(m_spelling->text(), tr("Type a mask")); });
    connect(&desk.document, &Document::maskChanged, this, [this, &desk] {
        m_spelling->setText(toQString(desk.document.mask().spelling(desk.document.info()->layout)));
        m_spelling->setCursorPosition(0);
    });
    m_ablation->setToolTip(tr("The kind of ablation: what stands in for a head that is off"));
    m_ablation->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Fixed);
    m_ablationNote->setObjectName("ablationNote");
    m_caveat->setObjectName("metricCaveat");
    m_details->setObjectName("details");
    m_search->addItem(tr("Greedy"), 1);
    for (const int beam : {2, 4, 5, 8})
        m_search->addItem(tr("Beam %1").arg(beam), beam);
    connect(m_search, &QComboBox::activated, this,
            [this, &desk] { desk.document.setBeam(m_search->currentData().toInt()); });
    connect(m_completeHistory, &QPushButton::clicked, &desk.impact, &LiveImpact::completeHistory);
    connect(&desk.impact, &LiveImpact::changed, this, &MaskPanel::refreshIfVisible);
    connect(&desk.ablation, &AblationChoice::preparingChanged, this, &MaskPanel::refreshIfVisible);

    auto* save = new FigureSaver([this] { return historyFigure(); });
    save->setObjectName("saveHistory");
    m_history->setMinimumHeight(7 * fontMetrics().lineSpacing());
    auto* layout = columnIn(this, spacing::tight);
    for (auto* part : std::initializer_list<QWidget*>{
             titled(tr("Heads off"), m_spelling), titled(tr("In place of a head"), m_ablation), m_ablationNote,
             m_searchRow, new WeightsSection(desk), m_unit, m_caveat, m_details, new HeldOutSection(desk)})
        layout->addWidget(part);
    layout->addWidget(m_history, 1);
    layout->addWidget(m_completeHistory);
    layout->addWidget(save, 0, Qt::AlignRight);
}

void MaskPanel::refresh() {
    const auto& document = desk().document;
    const auto& info = *document.info();
    const auto evaluation = desk().impact.evaluation();
    showAblation();
    m_searchRow->setVisible(info.task->writes());
    chooseOrAdd(m_search, document.decoding().beam, tr("Beam %1").arg(document.decoding().beam));
    const auto unit = unitOf(document.metric());
    m_unit->setText(unit.isEmpty() ? unit : toQString(metricTitle(document.metric())) + ": " + unit);
    const auto lacking = evaluation ? toQString(evaluation->placeWarning) : QString();
    m_caveat->setText((caveatOn(document.metric(), info) + ' ' + lacking).trimmed());
    setTone(m_caveat, info.hasAnswers && lacking.isEmpty() ? Tone::Muted : Tone::Caution);
    m_details->setText(evaluation ? describeDetails(*evaluation, info.task) : QString());
    const bool isComplete = evaluation && evaluation->isComplete();
    setTone(m_details, isComplete ? Tone::Plain : Tone::Muted);
    for (auto* label : {m_unit, m_caveat})
        label->setVisible(!label->text().isEmpty());
    // Edit 0 is the original, whose change is known without measuring.
    m_completeHistory->setVisible(isComplete && !desk().impact.isEvaluating() &&
                                  desk().impact.unmeasuredEdit().value_or(0) > 0);
    m_history->setVisible(document.hasData());
    showHistory();
}

void MaskPanel::showAblation() {
    const auto& ablation = desk().document.mask().ablation();
    const auto preparing = desk().ablation.preparing();
    const auto kind = toQString(ablationName(ablation.kind)), current = toQString(ablation.description());
    m_ablation->setText(kind.front().toUpper() + kind.mid(1));
    m_ablationNote->setVisible(preparing || ablation.kind != AblationKind::Zero);
    setTone(m_ablationNote, preparing ? Tone::Caution : Tone::Plain);
    m_ablationNote->setText(
        preparing ? tr("Preparing %1 ablation. Until then: %2").arg(toQString(ablationName(*preparing)), current)
                  : tr("Ablation: %1").arg(current));
}

void MaskPanel::showHistory() {
    const auto metric = desk().document.metric();
    const auto& history = desk().document.study().history;
    std::vector<HistoryPlot::Point> points;
    for (int edit = 0; edit < std::ssize(history); ++edit)
        if (const auto measured = desk().impact.evaluation(edit))
            points.push_back({edit, measured->estimates.front(), measured->isComplete()});
    m_history->setPoints(metric, std::move(points), static_cast<int>(history.size()) - 1,
                         desk().document.undoStack()->index());
}

Figure MaskPanel::historyFigure() const {
    QStringList kinds;
    QStringList refitted;
    QStringList caveats;
    const Ablation* last = nullptr;
    for (const auto& point : m_history->points()) {
        const auto& entry = desk().document.study().history.at(point.edit);
        const auto& mask = entry.mask;
        if (mask.weights())
            refitted << tr("Edit %1 has weights %2.").arg(point.edit).arg(toQString(mask.weights()->description));
        caveats << desk().impact.caveat(point.edit);
        if (!mask.isEmpty() && (!last || *last != mask.ablation())) {
            last = &mask.ablation();
            kinds << tr("From edit %1, ablation: %2.").arg(point.edit).arg(toQString(last->description()));
        }
    }
    auto figure = m_history->figure();
    figure.name = "history";
    figure.title = tr("Impact after each edit of the mask");
    figure.caption = tr("%1. Whiskers are 95% intervals, given from 30 examples. %2")
                         .arg(toQString(spellWorkspace(*desk().document.info())), (kinds + refitted).join(' '));
    if (!std::ranges::all_of(m_history->points(), &HistoryPlot::Point::isFinal))
        caveats.prepend(tr("Some edits are estimates from a part of the examples, and are drawn hollow"));
    caveats.removeAll(QString());
    caveats.removeDuplicates();
    figure.caveat = caveats.join(" · ");
    figure.command = desk().impact.command();
    figure.numbers = [this] { return historyNumbers(); };
    return figure;
}

CsvTable MaskPanel::historyNumbers() const {
    CsvTable table{withEstimateColumns({"edit", "mask", "ablation", "examples"})};
    table.front().emplace_back("weights");
    table.reserve(m_history->points().size() + 1);
    for (const auto& point : m_history->points()) {
        const auto& entry = desk().document.study().history.at(point.edit);
        table.push_back(withEstimate({point.edit, entry.mask.spelling(desk().document.info()->layout),
                                      entry.mask.ablation().description(), desk().impact.evaluation(point.edit)->done},
                                     point.estimate, point.isFinal));
        table.back().emplace_back(weightsName(entry.mask));
    }
    return table;
}

} // namespace headscope
