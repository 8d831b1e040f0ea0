#include "app/gui/shell/analysemenu.h"

#include "app/gui/controls/choicemenus.h"
#include "app/gui/pages/scores/heatmapsection.h"
#include "app/gui/shell/workspacepage.h"

#include <QTabWidget>

namespace headscope {

AnalyseMenu::AnalyseMenu(Desk& desk, WorkspacePage& page, QWidget* parent) : QMenu(tr("&Analyse"), parent) {
    addTabs(desk, page);
    addSeparator();
    addMenu(new AblationMenu(desk, this));
    auto* confirm = addAction(tr("Confirm on &held-out data"), &desk.impact, &LiveImpact::confirm);
    addSeparator();
    auto* attnLrp = addAction(tr("Show Attn&LRP beside LRP"), page.heatmaps(), &HeatmapSection::showAllScores);
    addMenu(new ScoreMenu(desk, this));
    auto* rescore = addAction(tr("R&escore under this mask"), &desk.scores, &LiveScores::rescore);
    // What these do shows in the upper half.
    for (const auto* action : {confirm, attnLrp, rescore})
        connect(action, &QAction::triggered, &page, [&page] { page.expandAction()->setChecked(false); });

    connect(this, &QMenu::aboutToShow, this, [&desk, confirm, attnLrp, rescore] {
        confirm->setEnabled(desk.document.secondSet() != nullptr);
        attnLrp->setEnabled(desk.document.hasData());
        rescore->setEnabled(desk.document.hasData() && !desk.scores.isCurrent());
    });
    menuAction()->setEnabled(false);
    connect(&desk.document, &Document::opened, this, [this] { menuAction()->setEnabled(true); });
}

void AnalyseMenu::addTabs(Desk& desk, WorkspacePage& page) {
    auto* tabs = page.tabs();
    for (int index = 0; index < tabs->count(); ++index) {
        auto* action = addAction(tabs->tabText(index), tabs, [tabs, index] {
            if (tabs->isTabVisible(index))
                tabs->setCurrentIndex(index);
        });
        // Ctrl+0 resets the zoom.
        if (index <= 9)
            action->setShortcut(index < 9 ? tr("Ctrl+%1").arg(index + 1) : tr("Ctrl+Shift+D"));
        connect(this, &QMenu::aboutToShow, action,
                [tabs, index, action] { action->setEnabled(tabs->isTabVisible(index)); });
        connect(&desk.document, &Document::opened, action, [action] { action->setEnabled(true); });
    }
    addSeparator();
    for (int index = 0; index < tabs->count(); ++index)
        addActions(tabs->widget(index)->actions());
}

} // namespace headscope
