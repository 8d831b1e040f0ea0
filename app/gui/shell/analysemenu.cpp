#include "app/gui/shell/analysemenu.h"

#include "app/gui/controls/choicemenus.h"
#include "app/gui/pages/scores/heatmapsection.h"
#include "app/gui/shell/workspacepage.h"
#include "app/gui/state/scoreboard.h"
#include "app/gui/state/secondset.h"

#include <QTabWidget>

namespace headscope {

AnalyseMenu::AnalyseMenu(Workbench& workbench, WorkspacePage& page, QWidget* parent) : QMenu(tr("&Analyse"), parent) {
    addTabs(workbench, page);
    addSeparator();
    addMenu(new AblationMenu(workbench, this));
    auto* confirm = addAction(tr("Confirm on &held-out data"), &workbench.secondSet(), &SecondSet::confirm);
    addSeparator();
    auto* attnLrp = addAction(tr("Show Attn&LRP beside LRP"), page.heatmaps(), &HeatmapSection::showAllScores);
    addMenu(new ScoreMenu(workbench, this));
    auto* rescore = addAction(tr("R&escore under this mask"), &workbench.scoreboard(), &Scoreboard::rescore);
    // What these do shows in the upper half.
    for (const auto* action : {confirm, attnLrp, rescore})
        connect(action, &QAction::triggered, &page, [&page] { page.expandAction()->setChecked(false); });

    connect(this, &QMenu::aboutToShow, this, [&workbench, confirm, attnLrp, rescore] {
        confirm->setEnabled(workbench.secondWorkspace() != nullptr);
        attnLrp->setEnabled(workbench.hasData());
        rescore->setEnabled(workbench.hasData() && !workbench.scoreboard().isCurrent());
    });
    menuAction()->setEnabled(false);
    connect(&workbench, &Workbench::opened, this, [this] { menuAction()->setEnabled(true); });
}

void AnalyseMenu::addTabs(Workbench& workbench, WorkspacePage& page) {
    auto* tabs = page.tabs();
    for (int index = 0; index < tabs->count(); ++index) {
        auto* action = addAction(tabs->tabText(index), tabs, [tabs, index] {
            if (tabs->isTabVisible(index))
                tabs->setCurrentIndex(index);
        });
        // Ctrl+0 resets the zoom.
        action->setShortcut(index < 9 ? tr("Ctrl+%1").arg(index + 1) : tr("Ctrl+Shift+D"));
        connect(this, &QMenu::aboutToShow, action,
                [tabs, index, action] { action->setEnabled(tabs->isTabVisible(index)); });
        connect(&workbench, &Workbench::opened, action, [action] { action->setEnabled(true); });
    }
    addSeparator();
    for (int index = 0; index < tabs->count(); ++index)
        addActions(tabs->widget(index)->actions());
}

} // namespace headscope
