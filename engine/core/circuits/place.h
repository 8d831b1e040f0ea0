#pragma once

#include <compare>
#include <cstdint>
#include <set>
#include <string>
#include <vector>

namespace headscope {

/// Where in a text something applies. Texts differ in length, so it is found anew in each.
struct Place {
    enum class Kind : std::uint8_t {
        Index,
        Word,
        /// The word that is the row's right answer, or its wrong one.
        Right,
        Wrong
    };

    Kind kind = Kind::Index;
    /// A token from 0, or from the end if negative. For a word, its occurrence from 1, or 0 for every one.
    int number = 0;
    std::string word;
    /// Above zero: the token so far after the word's last.
    int after = 0;
    /// In a mask: everywhere but here, and at the head's other spared places.
    bool isSpared = false;

    /// Reads 10, -1, John, John#2, John#1+1, "12" or {wrong}#2, and any of them after a ^. Throws InputError.
    static Place parse(std::string_view text);
    std::string spelling() const;
    auto operator<=>(const Place&) const = default;
};

using PlaceSet = std::set<Place>;

/// The items between commas and line ends, of which a quoted word may hold one. Empty ones are left out.
std::vector<std::string> listedItems(std::string_view text);

} // namespace headscope
