#pragma once

#include "app/gui/state/desk.h"

class QMenu;

namespace headscope {

class HeatmapView;

/// Makes a heatmap's clicks switch heads, and has it share the current head, the selection, badges and locks.
void linkHeatmap(HeatmapView* view, Desk& desk);
/// Entries for this head, its layer and the selection, worded for the locks as they are now.
void addLockActions(QMenu& menu, HeadId head, Desk& desk);

} // namespace headscope
