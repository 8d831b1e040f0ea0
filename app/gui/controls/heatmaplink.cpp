#include "app/gui/controls/heatmaplink.h"

#include "widgets/look.h"
#include "widgets/plots/heatmapview.h"

#include <QMenu>

namespace headscope {

void linkHeatmap(HeatmapView* view, Desk& desk) {
    auto* document = &desk.document;
    auto* focus = &desk.focus;
    QObject::connect(view, &HeatmapView::headsToggled, document, &Document::toggleHeads);
    QObject::connect(view, &HeatmapView::locksToggled, document, &Document::toggleLocks);
    QObject::connect(view, &HeatmapView::headChosen, focus, &Focus::setCurrentHead);
    QObject::connect(view, &HeatmapView::headHovered, focus, &Focus::pointAt);
    QObject::connect(view, &HeatmapView::selectionEdited, focus, &Focus::setSelection);
    QObject::connect(view, &HeatmapView::badgeClicked, focus, &Focus::showEvidence);
    QObject::connect(focus, &Focus::currentHeadChanged, view, [=] { view->setCurrentHead(focus->currentHead()); });
    QObject::connect(focus, &Focus::selectionChanged, view, [=] { view->setSelection(focus->selection()); });
    QObject::connect(focus, &Focus::badgesChanged, view, [=] { view->setBadges(focus->badges()); });
    QObject::connect(document, &Document::locksChanged, view, [=] { view->setLocked(document->study().locked); });
    QObject::connect(document, &Document::maskChanged, view, [=] { view->setHeadMask(document->mask()); });
    QObject::connect(document, &Document::opened, view, [=] {
        // Maps that zoom with this one are not ready.
        const QSignalBlocker quiet(view);
        view->setHeadLayout(document->info()->layout);
        view->setWidths(document->info()->widths);
        view->setHeadMask(document->mask());
        view->setCurrentHead(focus->currentHead());
    });
}

void addLockActions(QMenu& menu, HeadId head, Desk& desk) {
    auto* document = &desk.document;
    const auto& locked = document->study().locked;
    const auto add = [&](const QString& what, const std::vector<HeadId>& heads) {
        const bool areLocked = std::ranges::all_of(heads, [&locked](HeadId one) { return locked.contains(one); });
        menu.addAction((areLocked ? QMenu::tr("Unlock %1") : QMenu::tr("Lock %1")).arg(what), document,
                       [document, heads] { document->toggleLocks(heads); });
    };
    if (const auto& layout = document->info()->layout; layout.contains(head)) {
        add(QMenu::tr("head %1\tL").arg(toQString(head.name())), {head});
        add(QMenu::tr("layer %1\tShift+L").arg(toQString(head.layer.name())), layout.heads(head.layer));
    }
    if (const auto& selection = desk.focus.selection(); !selection.empty())
        add(QMenu::tr("the selected heads"), {selection.begin(), selection.end()});
    if (!locked.empty())
        add(QMenu::tr("all heads"), {locked.begin(), locked.end()});
}

} // namespace headscope
