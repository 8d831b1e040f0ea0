#include "app/gui/shell/workspacepage.h"

#include "app/gui/pages/ablation/ablationtab.h"
#include "app/gui/pages/attention/attentiontab.h"
#include "app/gui/pages/compare/comparetab.h"
#include "app/gui/pages/dynamics/dynamicstab.h"
#include "app/gui/pages/gates/trainingtab.h"
#include "app/gui/pages/generic/analysispage.h"
#include "app/gui/pages/impact/impactsection.h"
#include "app/gui/pages/prune/pruningtab.h"
#include "app/gui/pages/replies/repliestab.h"
#include "app/gui/pages/roles/rolestab.h"
#include "app/gui/pages/scores/heatmapsection.h"
#include "app/gui/pages/sentences/sentencestab.h"
#include "app/gui/pages/slices/slicestab.h"
#include "app/gui/state/paths.h"
#include "app/gui/state/settings.h"
#include "engine/analyses/allbutone/allbutone.h"
#include "engine/analyses/attention/attention.h"
#include "engine/analyses/catalogue.h"
#include "engine/analyses/contrasts/contrasts.h"
#include "engine/analyses/dynamics/dynamics.h"
#include "engine/analyses/random/random.h"
#include "engine/analyses/roles/roles.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QAction>
#include <QSplitter>
#include <QTabWidget>
#include <QToolButton>

namespace headscope {

WorkspacePage::WorkspacePage(Desk& desk, QWidget* parent)
    : QWidget(parent), m_heatmaps(new HeatmapSection(desk)), m_tabs(new QTabWidget),
      m_expand(new QAction(tr("E&xpand the tabs"), this)), m_upperHalf(new QWidget) {
    auto* divider = new QFrame;
    divider->setFrameStyle(QFrame::VLine | QFrame::Plain);
    divider->setForegroundRole(QPalette::Midlight);
    auto* row = rowIn(m_upperHalf, 12);
    row->addWidget(m_heatmaps, 1);
    row->addWidget(divider);
    row->addWidget(new ImpactSection(desk));

    createTabs(desk);
    connect(m_expand, &QAction::toggled, m_upperHalf, &QWidget::setHidden);

    auto* splitter = new QSplitter(Qt::Vertical);
    splitter->setChildrenCollapsible(false);
    splitter->setHandleWidth(6);
    splitter->addWidget(m_upperHalf);
    splitter->addWidget(m_tabs);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins(12, 8, 12, 2);
    layout->addWidget(splitter);

    // A model with few layers leaves more room to the tabs, and a deep one needs it for its rows.
    connect(&desk.document, &Document::opened, this, [this, &desk, splitter] {
        const auto rows = desk.document.info()->layout.layers().size();
        const int share = m_chosenShare > 0 ? m_chosenShare : rows > 20 ? 7200 : rows > 8 ? 6000 : 5200;
        splitter->setSizes({share, 10000 - share});
    });
    connect(splitter, &QSplitter::splitterMoved, this, [this, splitter] {
        const auto sizes = splitter->sizes();
        m_chosenShare = 10000 * sizes[0] / std::max(1, sizes[0] + sizes[1]);
    });
}

void WorkspacePage::restoreLayout(const WindowLayout& layout) {
    m_chosenShare = layout.upperShare;
    for (int index = 0; index < m_tabs->count(); ++index)
        if (m_tabs->tabText(index) == layout.tab)
            m_tabs->setCurrentIndex(index);
}

void WorkspacePage::fillLayout(WindowLayout& layout) const {
    layout.upperShare = m_chosenShare;
    layout.tab = m_tabs->tabText(m_tabs->currentIndex());
}

void WorkspacePage::createTabs(Desk& desk) {
    m_tabs->addTab(new SentencesTab(desk), tr("Sentences"));
    m_tabs->addTab(new AttentionTab(desk), tr("Attention"));
    const int replies = m_tabs->addTab(new RepliesTab(desk), tr("Replies"));
    connect(&desk.document, &Document::opened, this,
            [this, &desk, replies] { m_tabs->setTabVisible(replies, desk.document.info()->task->predictsNextToken); });

    m_tabs->addTab(new AblationTab(desk), tr("Ablation"));
    m_tabs->addTab(new CompareTab(desk), tr("Compare"));
    m_tabs->addTab(new RolesTab(desk), tr("Roles"));
    m_tabs->addTab(new SlicesTab(desk), tr("Slices"));
    m_tabs->addTab(new AnalysisPage(desk, std::make_shared<RandomAnalysis>()), tr("Random masks"));
    m_tabs->addTab(new PruningTab(desk), tr("Pruning"));
    m_tabs->addTab(new TrainingTab(desk), tr("Training"));
    m_tabs->addTab(new DynamicsTab(desk), tr("Dynamics"));
    const std::set haveAPlace{
        &ImpactAnalysis::description,    &ScoreAnalysis::description,     &SentenceAnalysis::description,
        &ContrastAnalysis::description,  &AttentionAnalysis::description, &SweepAnalysis::description,
        &AllButOneAnalysis::description, &RoleAnalysis::description,      &RandomAnalysis::description,
        &PruneAnalysis::description,     &SpeedAnalysis::description,     &GateAnalysis::description,
        &DynamicsAnalysis::description,  &GenerateAnalysis::description};
    for (const auto& unasked : catalogue())
        if (!haveAPlace.contains(&unasked->kind()))
            m_tabs->addTab(new AnalysisPage(desk, unasked), toQString(unasked->kind().title));
    // Plots and muted text are made for the window's colour, which the pane does not have.
    for (int index = 0; index < m_tabs->count(); ++index)
        m_tabs->widget(index)->setAutoFillBackground(true);

    m_tabs->setObjectName("tabs");
    connect(&desk.focus, &Focus::tabRequested, m_tabs, &QTabWidget::setCurrentWidget);
    m_expand->setCheckable(true);
    m_expand->setShortcut(tr("Ctrl+T"));
    m_expand->setIconText(tr("Expand"));
    m_expand->setToolTip(tr("Give the tabs the whole window (Ctrl+T)"));
    auto* expand = new QToolButton;
    expand->setObjectName("expandTabs");
    expand->setDefaultAction(m_expand);
    expand->setAutoRaise(true);
    m_tabs->setCornerWidget(expand);
}

} // namespace headscope
