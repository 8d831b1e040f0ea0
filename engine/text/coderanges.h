#pragma once

#include <algorithm>
#include <span>

namespace headscope {

struct CodeRange {
    char32_t first;
    char32_t last;
};

/// `ranges` are in order.
inline bool isIn(std::span<const CodeRange> ranges, char32_t point) {
    const auto range = std::ranges::lower_bound(ranges, point, {}, &CodeRange::last);
    return range != ranges.end() && range->first <= point;
}

} // namespace headscope
