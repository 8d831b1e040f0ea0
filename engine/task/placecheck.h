#pragma once

#include "engine/core/headmask.h"
#include "engine/text/tokenizer.h"

namespace headscope {

class Workspace;

/// Counts the sources that lack one of the mask's positions. Empty if none does.
std::string checkPlaces(const std::vector<const Encoding*>& sources, const HeadMask& mask, const Tokenizer& tokenizer);
/// The same for a test set. Safe on any thread.
std::string checkPlaces(const Workspace& workspace, const HeadMask& mask);

} // namespace headscope
