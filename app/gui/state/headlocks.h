#pragma once

#include "app/gui/state/workbench.h"

class QMenu;

namespace headscope {

class HeatmapView;

/// The heads that no pruning method may remove. They last while the same model is open, and a click still switches
/// them.
class HeadLocks : public QObject {
    Q_OBJECT

public:
    explicit HeadLocks(Workbench& workbench);

    const std::set<HeadId>& heads() const { return m_heads; }
    /// Locks the heads, or unlocks them if all are locked already.
    void toggle(const std::vector<HeadId>& heads);
    void clear();

    /// Has the heatmap show the locks, and its keys change them.
    void link(HeatmapView& heatmap);
    /// Entries for this head, its layer and the selection, worded for the locks as they are now.
    void addActions(QMenu& menu, HeadId head);

signals:
    void changed();

private:
    bool areAllLocked(const std::vector<HeadId>& heads) const;

    Workbench& m_workbench;
    std::filesystem::path m_model;
    std::set<HeadId> m_heads;
};

} // namespace headscope
