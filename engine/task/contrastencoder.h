#pragma once

#include "engine/core/example.h"
#include "engine/core/tasks/task.h"
#include "engine/task/inputencoder.h"

namespace headscope {

/// Tokenises the prompt together with each answer, and finds the answers' tokens in the results.
EncodedRow encodeContrast(const Example& example, const InputEncoder& encoder, Task task);
/// The same for a typed prompt, whose wrong answer may be empty. Throws InputError where a row would be left out.
EncodedExample encodeTypedContrast(const std::string& prompt, const Contrast& contrast, const InputEncoder& encoder);

} // namespace headscope
