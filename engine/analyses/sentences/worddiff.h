#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headscope {

struct DiffPart {
    std::string text;
    /// The other text lacks it.
    bool isChanged = false;
    bool operator==(const DiffPart&) const = default;
};

/// Each side's parts join to its whole text.
struct WordDiff {
    std::vector<DiffPart> before;
    std::vector<DiffPart> after;
};

/// Marks all but a longest common subsequence of words and punctuation marks. In scripts without spaces each character
/// counts as a word. Spacing is marked only where nothing else differs.
WordDiff diffWords(std::string_view before, std::string_view after);

} // namespace headscope
