#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace headscope {

/// A language model's two possible answers to a prompt.
struct Contrast {
    std::string right;
    std::string wrong;
    /// The prompt with what decides the answer changed, for activation patching.
    std::optional<std::string> corrupted;
};

/// One item of a test set, as its file has it.
struct Example {
    std::string text;
    std::optional<std::string> pair;
    std::string label;                   ///< Classification.
    std::vector<std::string> references; ///< Translation.
    int line = 0;
    std::optional<Contrast> contrast;
    /// Its value in each of WorkspaceInfo::columns.
    std::vector<std::string> cells;
    /// The length of its input, once it is in a workspace.
    int tokens = 0;
    /// From 1 for the later windows of a text that a language model cannot read at once. Each is an example.
    int window = 0;
    /// Its keyOfText(), once it is in a workspace.
    std::uint64_t key = 0;
};

} // namespace headscope
