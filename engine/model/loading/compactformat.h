#pragma once

#include "engine/hub/manifestname.h"
#include "engine/model/architecture.h"

/// A compact checkpoint has its source's config.json, tensors without some heads and units, and a manifest of the rest.
namespace headscope {

/// What a compact export's config.json names under auto_map.
inline constexpr auto prunedModelClass = "load_pruned.PrunedModel";

/// The manifest of a checkpoint that holds the layout's heads, and feed-forwards of these widths.
std::string spellManifest(const HeadLayout& layout, const LayerWidths& widths = {});
/// Takes out of `whole` the heads and units that the manifest at `path` lacks. Throws InputError if it is damaged,
/// newer, or does not fit.
void applyManifest(const fs::path& path, Architecture& whole);

/// The original indices, ascending, of the key/value heads that a layer of the stack needs for these query heads.
/// Without grouped-query attention they are the heads' own.
std::vector<int> keptKeyValueHeads(const StackDescription& stack, const std::vector<HeadId>& heads);

} // namespace headscope
