#pragma once

#include "engine/core/example.h"
#include "engine/core/tasks/task.h"
#include "engine/task/inputencoder.h"

namespace headscope {

/// Tokenises the prompt together with each answer, and finds the answers' tokens in the results.
EncodedRow encodeContrast(const Example& example, const InputEncoder& encoder, Task task);

} // namespace headscope
