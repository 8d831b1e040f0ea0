#pragma once

#include "engine/circuit/promptchoice.h"
#include "engine/study/fields.h"

/// The study format's keys for what explains an answer.
namespace headscope {

void transfer(const Archive& archive, PromptFacts& facts);
void transfer(const Archive& archive, Edge& edge);
void transfer(const Archive& archive, Bars& bars);
void transfer(const Archive& archive, Excerpt& excerpt);

} // namespace headscope
