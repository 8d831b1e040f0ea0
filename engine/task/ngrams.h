#pragma once

#include <algorithm>
#include <iterator>
#include <string_view>
#include <vector>

namespace headscope {

/// A multiset of n-grams, kept sorted. They are views into the text.
using Ngrams = std::vector<std::u32string_view>;

/// From each position, up to so many symbols. Once these are sorted, so are their beginnings of any length.
inline Ngrams windowsOf(std::u32string_view symbols, std::size_t highestOrder) {
    Ngrams windows(symbols.size());
    for (std::size_t first = 0; first < symbols.size(); ++first)
        windows[first] = symbols.substr(first, highestOrder);
    std::ranges::sort(windows);
    return windows;
}

inline Ngrams ngramsOf(const Ngrams& windows, std::size_t order) {
    Ngrams ngrams;
    ngrams.reserve(windows.size());
    for (const auto window : windows)
        if (window.size() >= order)
            ngrams.push_back(window.substr(0, order));
    return ngrams;
}

/// Each n-gram counts as often as the side that has fewer of it.
inline int countMatches(const Ngrams& first, const Ngrams& second) {
    Ngrams common;
    common.reserve(first.size());
    std::ranges::set_intersection(first, second, std::back_inserter(common));
    return static_cast<int>(common.size());
}

} // namespace headscope
