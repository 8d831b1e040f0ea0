#pragma once

#include "engine/core/example.h"
#include "engine/core/tasks/task.h"
#include "engine/task/inputencoder.h"

#include <set>

namespace headscope {

struct EncodedContrast {
    /// Unset if the row is left out; the one remark then says why.
    std::optional<EncodedExample> example;
    /// What the user should know of rows like this one, as the start of a note that counts them.
    std::set<std::string> remarks;
};

/// Tokenises the prompt together with each answer, and finds the answers' tokens in the results.
EncodedContrast encodeContrast(const Example& example, const InputEncoder& encoder, Task task);

} // namespace headscope
