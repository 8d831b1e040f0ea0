#pragma once

#include "engine/core/headmask.h"
#include "engine/text/tokenizer.h"

namespace headscope {

/// Counts the sources that lack one of the mask's positions. Empty if none does.
std::string checkPlaces(const std::vector<const Encoding*>& sources, const HeadMask& mask, const Tokenizer& tokenizer);

} // namespace headscope
