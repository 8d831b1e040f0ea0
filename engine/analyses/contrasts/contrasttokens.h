#pragma once

#include "engine/task/workspacehandle.h"

namespace headscope {

/// A prompt contrast's tokens, for people to read.
struct ContrastTokens {
    /// With any start token and prefix. A masked model's has a mask for each token of the right answer.
    std::vector<std::string> prompt;
    std::vector<std::string> right;
    std::vector<std::string> wrong;
    /// Empty without a corrupted prompt.
    std::vector<std::string> corrupted;
};

/// In the order of the examples. Safe on any thread. Throws InputError unless the data holds prompt contrasts.
std::vector<ContrastTokens> contrastTokensOf(const WorkspaceHandle& workspace);

} // namespace headscope
