#pragma once

#include <string>
#include <vector>

namespace headscope {

/// Whether a tag begins as B-PER, I-PER, E-PER or S-PER do.
bool marksEntity(const std::string& tag);

/// A run of words, up to but not including `end`.
struct Entity {
    std::string type;
    std::size_t first = 0;
    std::size_t end = 0;
    auto operator<=>(const Entity&) const = default;
};

/// In order, as seqeval finds them by default: an I that continues nothing opens an entity.
std::vector<Entity> entitiesOf(const std::vector<std::string>& tags);

} // namespace headscope
