#pragma once

#include <algorithm>
#include <iterator>
#include <string_view>
#include <vector>

namespace headscope {

/// A multiset of n-grams, kept sorted. They are views into the text.
using Ngrams = std::vector<std::u32string_view>;

inline Ngrams ngramsOf(std::u32string_view symbols, std::size_t order) {
    Ngrams ngrams;
    for (std::size_t first = 0; first + order <= symbols.size(); ++first)
        ngrams.push_back(symbols.substr(first, order));
    std::ranges::sort(ngrams);
    return ngrams;
}

/// Each n-gram counts as often as the side that has fewer of it.
inline int countMatches(const Ngrams& first, const Ngrams& second) {
    Ngrams common;
    std::ranges::set_intersection(first, second, std::back_inserter(common));
    return static_cast<int>(common.size());
}

} // namespace headscope
