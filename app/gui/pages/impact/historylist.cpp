#include "app/gui/pages/impact/historylist.h"

#include "widgets/estimatetext.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QHeaderView>
#include <QLabel>
#include <QTreeWidget>

namespace headscope {

HistoryList::HistoryList(Desk& desk, QWidget* parent) : LazyView(desk, parent), m_list(new QTreeWidget) {
    m_list->setObjectName("history");
    m_list->setAccessibleName(tr("History of the mask"));
    m_list->setColumnCount(2);
    m_list->setHeaderHidden(true);
    m_list->setRootIsDecorated(false);
    m_list->setUniformRowHeights(true);
    m_list->setAllColumnsShowFocus(true);
    m_list->header()->setStretchLastSection(false);
    m_list->header()->setSectionResizeMode(0, QHeaderView::Stretch);
    m_list->setColumnWidth(1, fontMetrics().horizontalAdvance("≈ −00.0000"));
    m_list->setFixedHeight(6 * fontMetrics().lineSpacing() + spacing::tight);
    auto* layout = columnIn(this, spacing::tight);
    layout->addWidget(headingLabel(tr("History")));
    layout->addWidget(m_list);
    connect(m_list, &QTreeWidget::currentItemChanged, this, [this, &desk](QTreeWidgetItem* item) {
        if (item)
            desk.document.undoStack()->setIndex(m_list->indexOfTopLevelItem(item));
    });
    connect(&desk.impact, &LiveImpact::changed, this, &HistoryList::refreshIfVisible);
}

void HistoryList::refresh() {
    const QSignalBlocker notTheUser(m_list);
    const auto count = static_cast<int>(study().history.size());
    while (m_list->topLevelItemCount() > count)
        delete m_list->topLevelItem(count);
    while (m_list->topLevelItemCount() < count)
        (new QTreeWidgetItem(m_list))->setTextAlignment(1, Qt::AlignRight | Qt::AlignVCenter);
    for (int edit = 0; edit < count; ++edit)
        showEdit(edit);
    m_list->setCurrentItem(m_list->topLevelItem(study().currentEdit));
}

void HistoryList::showEdit(int edit) {
    auto* item = m_list->topLevelItem(edit);
    const auto& [name, mask, origin] = study().history[edit];
    item->setText(0, edit == 0 ? tr("The original model") : toQString(name));
    item->setToolTip(0, plainToolTip(item->text(0) + '\n' + describeMask(mask)));
    item->setForeground(0, colourOf(edit > study().currentEdit ? Tone::Muted : Tone::Plain, palette()));
    const auto figures = mask.isEmpty() ? std::nullopt : desk().impact.evaluation(edit);
    if (!figures)
        return item->setText(1, {});
    const auto& estimate = figures->estimates.front();
    item->setText(1, (figures->isComplete() ? "" : "≈ ") + formatMetricChange(estimate.change(), estimate.metric));
    item->setForeground(1, colourOf(toneOfChange(estimate), palette()));
}

} // namespace headscope
