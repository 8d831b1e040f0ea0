#include "app/gui/shell/analysemenu.h"

#include "app/gui/controls/choicemenus.h"
#include "app/gui/pages/heads/headspage.h"
#include "app/gui/pages/heads/heatmapsection.h"
#include "app/gui/shell/labpage.h"
#include "app/gui/shell/workspacepage.h"

namespace headscope {

AnalyseMenu::AnalyseMenu(Desk& desk, WorkspacePage& page, QWidget* parent) : QMenu(tr("&Analyse"), parent) {
    for (const auto& entry : page.lab()->entries())
        addAction(entry.title, &page, [&page, shown = entry.page] {
            page.showPage(shown);
        })->setStatusTip(entry.question);
    addSeparator();
    for (const auto& entry : page.lab()->entries())
        addActions(entry.page->actions());
    addSeparator();
    addMenu(new AblationMenu(desk, this));
    auto* confirm = addAction(tr("Confirm on &held-out data"), &desk.impact, &LiveImpact::confirm);
    connect(confirm, &QAction::triggered, &page, &WorkspacePage::showMaskPanel);
    addSeparator();
    auto* measure = addAction(tr("&Measure the selected heads, or all"), &desk.effects, &HeadEffects::measure);
    auto* attnLrp = addAction(tr("Show Attn&LRP beside LRP"), page.heads()->heatmaps(), &HeatmapSection::showAllScores);
    addMenu(new ScoreMenu(desk, this));
    auto* rescore = addAction(tr("R&escore under this mask"), &desk.scores, &LiveScores::rescore);
    for (const auto* action : {measure, attnLrp, rescore})
        connect(action, &QAction::triggered, &page, [&page] { page.showPage(page.heads()); });
    connect(this, &QMenu::aboutToShow, this, [&desk, confirm, measure, attnLrp, rescore] {
        confirm->setEnabled(desk.document.secondSet() != nullptr);
        measure->setEnabled(desk.document.hasData() && !desk.effects.sweep().isComplete());
        attnLrp->setEnabled(desk.document.hasData());
        rescore->setEnabled(desk.document.hasData() && !desk.scores.isCurrent());
    });
    menuAction()->setEnabled(false);
    connect(&desk.document, &Document::opened, this, [this] { menuAction()->setEnabled(true); });
}

} // namespace headscope
