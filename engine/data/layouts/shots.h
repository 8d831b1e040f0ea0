#pragma once

#include "engine/core/example.h"

namespace headscope {

/// Puts the first `count` solved questions that have its description before each question. Without `solved`, those are
/// taken out of `questions`. Throws InputError if there are too few.
void addShots(std::vector<Example>& questions, const std::vector<Example>* solved, int count);

} // namespace headscope
