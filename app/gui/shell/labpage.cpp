#include "app/gui/shell/labpage.h"

#include "app/gui/pages/ablation/survivorview.h"
#include "app/gui/pages/ablation/sweepview.h"
#include "app/gui/pages/compare/comparepage.h"
#include "app/gui/pages/dynamics/dynamicspage.h"
#include "app/gui/pages/gates/trainingpage.h"
#include "app/gui/pages/generic/analysispage.h"
#include "app/gui/pages/generic/headpage.h"
#include "app/gui/pages/roles/rolespage.h"
#include "app/gui/pages/slices/slicespage.h"
#include "engine/analyses/allbutone/allbutone.h"
#include "engine/analyses/attention/attention.h"
#include "engine/analyses/catalogue.h"
#include "engine/analyses/contrasts/contrasts.h"
#include "engine/analyses/dynamics/dynamics.h"
#include "engine/analyses/generate/generate.h"
#include "engine/analyses/headpage/headpage.h"
#include "engine/analyses/roles/roles.h"
#include "widgets/layouts.h"
#include "widgets/pageheader.h"

#include <QListWidget>
#include <QPainter>
#include <QStackedWidget>
#include <QStyledItemDelegate>

namespace headscope {
namespace {

/// A title over its question.
class EntryDelegate : public QStyledItemDelegate {
public:
    using QStyledItemDelegate::QStyledItemDelegate;

    QSize sizeHint(const QStyleOptionViewItem& option, const QModelIndex& /*index*/) const override {
        return {0, 3 * option.fontMetrics.height() + spacing::usual + spacing::tight};
    }

    void paint(QPainter* painter, const QStyleOptionViewItem& option, const QModelIndex& index) const override {
        const auto& palette = option.palette;
        const auto area = option.rect - QMargins(spacing::usual, spacing::tight, spacing::tight, 0);
        painter->save();
        if (option.state.testFlag(QStyle::State_Selected))
            painter->fillRect(option.rect, blend(palette.color(QPalette::Window),
                                                 palette.color(QPalette::Active, QPalette::Highlight),
                                                 option.state.testFlag(QStyle::State_HasFocus) ? 0.28F : 0.16F));
        auto font = option.font;
        font.setBold(true);
        painter->setFont(font);
        painter->setPen(colourOf(Tone::Plain, palette));
        painter->drawText(area, Qt::AlignTop, index.data().toString());
        font.setBold(false);
        font.setPointSizeF(font.pointSizeF() * typeScale::small);
        painter->setFont(font);
        painter->setPen(colourOf(Tone::Muted, palette));
        painter->drawText(area.adjusted(0, option.fontMetrics.height(), 0, 0), Qt::TextWordWrap,
                          index.data(Qt::AccessibleDescriptionRole).toString());
        painter->restore();
    }
};

} // namespace

LabPage::LabPage(Desk& desk, QWidget* parent) : QWidget(parent), m_list(new QListWidget), m_pages(new QStackedWidget) {
    setObjectName("labPage");
    m_list->setObjectName("labList");
    m_list->setAccessibleName(tr("Analyses"));
    m_list->setItemDelegate(new EntryDelegate(m_list));
    m_list->setFrameShape(QFrame::NoFrame);
    m_list->viewport()->setAutoFillBackground(false);
    m_list->setHorizontalScrollBarPolicy(Qt::ScrollBarAlwaysOff);
    m_list->setFixedWidth(fontMetrics().averageCharWidth() * 28);
    add({"Ablation", tr("Each head off"), tr("What does each head's absence cost?"), new SweepView(desk)});
    add({"All but one", tr("All but one"), tr("Is one head enough for a layer?"), new SurvivorView(desk)});
    add({"Roles", tr("Roles"), tr("What does each head do?"), new RolesPage(desk)});
    add({"Compare", tr("Compare scores"), tr("Which score foretells the damage?"), new ComparePage(desk)});
    add({"Slices", tr("Slices"), tr("Which part of the data suffers?"), new SlicesPage(desk)});
    addCatalogue(desk);
    add({"Training", tr("Train gates"), tr("Which heads survive training with a penalty?"), new TrainingPage(desk)});
    add({"Dynamics", tr("Dynamics"), tr("When in training do heads come to matter?"), new DynamicsPage(desk)});
    auto* layout = rowIn(this, 0);
    layout->addWidget(m_list);
    layout->addWidget(divider(Qt::Vertical));
    layout->addWidget(m_pages, 1);
    setFocusProxy(m_list);
    m_list->setCurrentRow(0);
    connect(m_list, &QListWidget::currentRowChanged, m_pages, &QStackedWidget::setCurrentIndex);
}

void LabPage::addCatalogue(Desk& desk) {
    const std::set haveAPlace{
        &ImpactAnalysis::description,    &ScoreAnalysis::description,     &SentenceAnalysis::description,
        &ContrastAnalysis::description,  &AttentionAnalysis::description, &SweepAnalysis::description,
        &AllButOneAnalysis::description, &RoleAnalysis::description,      &PruneAnalysis::description,
        &SpeedAnalysis::description,     &GateAnalysis::description,      &DynamicsAnalysis::description,
        &GenerateAnalysis::description};
    for (const auto& unasked : catalogue())
        if (const auto& kind = unasked->kind(); !haveAPlace.contains(&kind))
            add({toQString(kind.title), toQString(kind.title), toQString(kind.question),
                 as<HeadPageAnalysis>(*unasked) ? new HeadPage(desk) : new AnalysisPage(desk, unasked)});
}

void LabPage::add(Entry entry) {
    (new QListWidgetItem(entry.title, m_list))->setData(Qt::AccessibleDescriptionRole, entry.question);
    entry.page->findChild<PageHeader*>()->setTitle(entry.question);
    m_pages->addWidget(entry.page);
    m_entries.push_back(std::move(entry));
}

const LabPage::Entry& LabPage::current() const {
    return m_entries.at(m_pages->currentIndex());
}

bool LabPage::choose(const QWidget* page) {
    const auto entry = std::ranges::find(m_entries, page, &Entry::page);
    if (entry != m_entries.end())
        m_list->setCurrentRow(static_cast<int>(entry - m_entries.begin()));
    return entry != m_entries.end();
}

} // namespace headscope
