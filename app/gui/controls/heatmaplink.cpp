#include "app/gui/controls/heatmaplink.h"

#include "app/gui/state/pruning.h"
#include "widgets/heatmapview.h"

namespace headscope {

void linkToWorkbench(HeatmapView& heatmap, Workbench& workbench) {
    auto* view = &heatmap;
    auto* bench = &workbench;
    QObject::connect(view, &HeatmapView::headsToggled, bench, &Workbench::toggleHeads);
    QObject::connect(view, &HeatmapView::headChosen, bench, &Workbench::setCurrentHead);
    QObject::connect(view, &HeatmapView::selectionEdited, bench, &Workbench::setSelection);
    QObject::connect(view, &HeatmapView::badgeClicked, bench, &Workbench::showEvidence);
    QObject::connect(bench, &Workbench::currentHeadChanged, view,
                     [bench, view] { view->setCurrentHead(bench->currentHead()); });
    QObject::connect(bench, &Workbench::selectionChanged, view,
                     [bench, view] { view->setSelection(bench->selection()); });
    QObject::connect(bench, &Workbench::badgesChanged, view, [bench, view] { view->setBadges(bench->badges()); });
    workbench.pruning().locks.link(heatmap);
}

} // namespace headscope
