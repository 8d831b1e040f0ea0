#include "app/gui/state/headlocks.h"

#include "widgets/heatmapview.h"
#include "widgets/look.h"

#include <QMenu>

namespace headscope {

HeadLocks::HeadLocks(Workbench& workbench) : m_workbench(workbench) {
    connect(&workbench, &Workbench::opened, this, [this] {
        const auto& info = *m_workbench.info();
        const bool isSameModel = std::exchange(m_model, info.folder) == info.folder;
        if (std::erase_if(m_heads, [&](HeadId head) { return !isSameModel || !info.layout.contains(head); }) > 0)
            emit changed();
    });
    connect(this, &HeadLocks::changed, &workbench, &Workbench::worked);
    connect(&workbench, &Workbench::saving, this, [this](Study& study) { study.locked = m_heads; });
    connect(&workbench, &Workbench::restored, this, [this](const Study& study) {
        m_heads = study.locked;
        emit changed();
    });
}

bool HeadLocks::areAllLocked(const std::vector<HeadId>& heads) const {
    return std::ranges::all_of(heads, [this](HeadId head) { return m_heads.contains(head); });
}

void HeadLocks::toggle(const std::vector<HeadId>& heads) {
    if (areAllLocked(heads)) {
        for (const auto head : heads)
            m_heads.erase(head);
    } else {
        m_heads.insert(heads.begin(), heads.end());
    }
    emit changed();
}

void HeadLocks::clear() {
    m_heads.clear();
    emit changed();
}

void HeadLocks::link(HeatmapView& heatmap) {
    connect(&heatmap, &HeatmapView::locksToggled, this, &HeadLocks::toggle);
    connect(this, &HeadLocks::changed, &heatmap, [this, &heatmap] { heatmap.setLocked(m_heads); });
}

void HeadLocks::addActions(QMenu& menu, HeadId head) {
    const auto add = [this, &menu](const QString& what, const std::vector<HeadId>& heads) {
        menu.addAction((areAllLocked(heads) ? tr("Unlock %1") : tr("Lock %1")).arg(what), this,
                       [this, heads] { toggle(heads); });
    };
    if (const auto& layout = m_workbench.info()->layout; layout.contains(head)) {
        add(tr("head %1\tL").arg(toQString(head.name())), {head});
        add(tr("layer %1\tShift+L").arg(toQString(head.layer.name())), layout.heads(head.layer));
    }
    if (const auto& selection = m_workbench.selection(); !selection.empty())
        add(tr("the selected heads"), {selection.begin(), selection.end()});
    if (!m_heads.empty())
        menu.addAction(tr("Unlock all heads"), this, &HeadLocks::clear);
}

} // namespace headscope
