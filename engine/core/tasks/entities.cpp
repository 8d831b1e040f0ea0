#include "engine/core/tasks/entities.h"

namespace headscope {

bool marksEntity(const std::string& tag) {
    return !tag.empty() && std::string_view("BIES").find(tag.front()) != std::string_view::npos &&
           (tag.size() == 1 || tag[1] == '-');
}

std::vector<Entity> entitiesOf(const std::vector<std::string>& tags) {
    std::vector<Entity> entities;
    bool isOpen = false;
    for (std::size_t word = 0; word < tags.size(); ++word) {
        const auto& tag = tags[word];
        if (!marksEntity(tag)) {
            isOpen = false;
            continue;
        }
        auto type = tag.substr(std::min<std::size_t>(2, tag.size()));
        if (!isOpen || tag.front() == 'B' || tag.front() == 'S' || type != entities.back().type)
            entities.push_back({std::move(type), word});
        entities.back().end = word + 1;
        isOpen = tag.front() == 'B' || tag.front() == 'I';
    }
    return entities;
}

} // namespace headscope
