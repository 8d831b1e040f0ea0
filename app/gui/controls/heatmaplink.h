#pragma once

namespace headscope {

class HeatmapView;
class Workbench;

/// Makes a heatmap's clicks switch heads, and has it share the current head, the selection, badges and locks.
void linkToWorkbench(HeatmapView& heatmap, Workbench& workbench);

} // namespace headscope
