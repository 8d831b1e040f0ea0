#pragma once

#include <optional>
#include <string>
#include <vector>

namespace headscope {

/// One item of a test set, as its file has it.
struct Example {
    std::string text;
    std::optional<std::string> pair;
    std::string label;                   ///< Classification.
    std::vector<std::string> references; ///< Translation.
    int line = 0;
};

} // namespace headscope
