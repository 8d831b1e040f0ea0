#pragma once

#include "engine/core/workspaceinfo.h"

namespace headscope {

/// How the window, the command line and reports spell the same things.

/// With commas between thousands.
std::string spellCount(std::int64_t count);
/// With three significant digits, or "n/a".
std::string spellShort(std::optional<double> number);
/// As in "40 s" or "12 min".
std::string spellDuration(double seconds);
/// "all heads on", "1 head off" ...
std::string spellMask(const HeadMask& mask);
/// With what stands in for the heads, reference set included.
std::string spellMaskInFull(const HeadMask& mask);
/// As in "30 of 72 heads, 9,216 of 18,432 units and 1 of 6 layers".
std::string spellCut(const Cut& cut, const WorkspaceInfo& info);
/// As in "enc.3, enc.4".
std::string spellLayers(const std::set<LayerId>& layers);
/// As in "enc=1024,512 dec=2048,0".
std::string spellWidths(const LayerWidths& widths);
/// "original", or as in "refitted on 800 examples of train.tsv".
std::string weightsName(const HeadMask& mask);
/// As in "sample of 256 in 872 examples".
std::string spellSample(std::int64_t used, std::int64_t available, std::string_view unit = "examples");
/// As in "greedy" or "beam 4".
std::string spellSearch(int beam);
/// As in "a, b and c".
std::string spellList(std::vector<std::string> items);

/// A model's name without any local path.
struct PublicName {
    /// A Hub id, or the name of a folder.
    std::string name;
    /// Empty for a folder.
    std::string commit;
};

PublicName publicNameOf(const std::filesystem::path& folder);
/// The last part of a Hub id or a folder's path.
std::string bareModelName(const std::string& model);
std::string dataName(const WorkspaceInfo& info);
/// The model, its task, the test set and the device in one line.
std::string spellWorkspace(const WorkspaceInfo& info);
/// Absolute, unless it is empty.
std::filesystem::path wholePath(const std::filesystem::path& path);

} // namespace headscope
