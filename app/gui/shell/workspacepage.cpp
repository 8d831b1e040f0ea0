#include "app/gui/shell/workspacepage.h"

#include "app/gui/pages/examples/examplespage.h"
#include "app/gui/pages/heads/headspage.h"
#include "app/gui/pages/impact/historylist.h"
#include "app/gui/pages/impact/maskpanel.h"
#include "app/gui/pages/inspector/headinspector.h"
#include "app/gui/pages/shrink/shrinkpage.h"
#include "app/gui/pages/tryit/tryitpage.h"
#include "app/gui/shell/labpage.h"
#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/symbols.h"

#include <QActionGroup>
#include <QScrollArea>
#include <QStackedWidget>
#include <QTabBar>
#include <QTabWidget>
#include <QToolButton>

namespace headscope {

WorkspacePage::WorkspacePage(Desk& desk, QWidget* parent)
    : QWidget(parent), m_heads(new HeadsPage(desk)), m_tryIt(new TryItPage(desk)), m_shrink(new ShrinkPage(desk)),
      m_lab(new LabPage(desk)), m_rail(new QVBoxLayout), m_pages(new QStackedWidget), m_actions(new QActionGroup(this)),
      m_showsInspector(new QAction(tr("&Inspector"), this)), m_inspectorTabs(new QTabWidget) {
    m_pages->setObjectName("pages");
    m_rail->setContentsMargins(spacing::tight, spacing::usual, spacing::tight, spacing::usual);
    m_rail->setSpacing(spacing::tight);
    addPage("Heads", tr("Heads"), "heads", m_heads);
    addPage("Attention", tr("Try it"), "chat", m_tryIt);
    addPage("Sentences", tr("Examples"), "list", new ExamplesPage(desk));
    addPage("Pruning", tr("Shrink"), "shrink", m_shrink);
    addPage("Lab", tr("Lab"), "lab", m_lab);
    m_rail->addStretch();
    m_actions->actions().front()->setChecked(true);

    auto* inspector = createInspector(desk);
    m_showsInspector->setCheckable(true);
    m_showsInspector->setChecked(true);
    m_showsInspector->setShortcut(tr("Ctrl+I"));
    connect(m_showsInspector, &QAction::toggled, inspector, &QWidget::setVisible);
    auto* layout = rowIn(this, 0);
    layout->addLayout(m_rail);
    layout->addWidget(divider(Qt::Vertical));
    layout->addWidget(m_pages, 1);
    layout->addWidget(inspector);
    connect(&desk.focus, &Focus::pageRequested, this, qOverload<QWidget*>(&WorkspacePage::showPage));
}

void WorkspacePage::addPage(const QString& key, const QString& title, const QString& symbolName, QWidget* page) {
    auto* action = m_actions->addAction(symbol(symbolName), title);
    action->setData(key);
    action->setCheckable(true);
    action->setIconVisibleInMenu(false);
    action->setShortcut(tr("Ctrl+%1").arg(m_pages->addWidget(page) + 1));
    action->setToolTip(tr("%1 (%2)").arg(title, action->shortcut().toString()));
    connect(action, &QAction::triggered, this, [this, page] { showPage(page); });
    auto* button = new QToolButton;
    button->setObjectName(title);
    button->setDefaultAction(action);
    button->setAutoRaise(true);
    button->setToolButtonStyle(Qt::ToolButtonTextUnderIcon);
    button->setIconSize({24, 24});
    button->setFixedSize(fontMetrics().horizontalAdvance(tr("Examples")) + spacing::wide,
                         button->sizeHint().height() + spacing::usual);
    m_rail->addWidget(button);
}

QWidget* WorkspacePage::createInspector(Desk& desk) {
    m_inspectorTabs->setObjectName("inspectorTabs");
    m_inspectorTabs->setDocumentMode(true);
    m_inspectorTabs->tabBar()->setExpanding(true);
    m_inspectorTabs->tabBar()->setAccessibleName(tr("Inspector"));
    for (const auto& [title, panel] :
         {std::pair<QString, QWidget*>{tr("Head"), new HeadInspector(desk)}, {tr("Mask"), new MaskPanel(desk)}}) {
        panel->setContentsMargins(0, spacing::usual, 0, 0);
        m_inspectorTabs->addTab(scrollerAround(panel, title), title);
    }
    auto* column = new QVBoxLayout;
    column->setContentsMargins(spacing::usual, spacing::usual, spacing::usual, spacing::usual);
    column->setSpacing(spacing::usual);
    column->addWidget(m_inspectorTabs, 1);
    column->addWidget(new HistoryList(desk));
    auto* inspector = new QWidget;
    inspector->setObjectName("inspector");
    inspector->setFixedWidth(fontMetrics().averageCharWidth() * 42);
    auto* row = rowIn(inspector, 0);
    row->addWidget(divider(Qt::Vertical));
    row->addLayout(column, 1);
    return inspector;
}

QList<QAction*> WorkspacePage::pageActions() const {
    return m_actions->actions();
}

void WorkspacePage::showPage(QWidget* page) {
    // Shrink is about the whole model, and the other pages about heads.
    if ((page == m_shrink) != (m_pages->currentWidget() == m_shrink))
        m_inspectorTabs->setCurrentIndex(page == m_shrink ? 1 : 0);
    m_pages->setCurrentWidget(m_lab->choose(page) ? m_lab : page);
    m_actions->actions().at(m_pages->currentIndex())->setChecked(true);
    m_pages->currentWidget()->setFocus();
}

void WorkspacePage::showPage(const QString& key) {
    const auto actions = m_actions->actions();
    if (const auto entry = std::ranges::find(m_lab->entries(), key, &LabPage::Entry::key);
        entry != m_lab->entries().end())
        return showPage(entry->page);
    const auto action = std::ranges::find(actions, key, &QAction::data);
    showPage(m_pages->widget(action == actions.end() ? 0 : static_cast<int>(action - actions.begin())));
}

QString WorkspacePage::currentKey() const {
    return m_pages->currentWidget() == m_lab ? m_lab->current().key : m_actions->checkedAction()->data().toString();
}

void WorkspacePage::showMaskPanel() {
    m_showsInspector->setChecked(true);
    m_inspectorTabs->setCurrentIndex(1);
}

} // namespace headscope
