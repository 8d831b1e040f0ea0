#pragma once

#include "engine/hub/manifestname.h"
#include "engine/model/architecture.h"

/// A compact checkpoint has its source's config.json, tensors without some heads, and a manifest of the others.
namespace headscope {

/// The manifest of a checkpoint that holds the layout's heads.
std::string spellManifest(const HeadLayout& layout);
/// The heads of `whole` that the manifest at `path` leaves out. Throws InputError if it is damaged, newer, or does not
/// fit the layout.
std::set<HeadId> readManifest(const fs::path& path, const HeadLayout& whole);

/// The original indices, ascending, of the key/value heads that a layer of the stack needs for these query heads.
/// Without grouped-query attention they are the heads' own.
std::vector<int> keptKeyValueHeads(const StackDescription& stack, const std::vector<HeadId>& heads);

} // namespace headscope
