#include "engine/core/headnames.h"

#include "engine/core/strings.h"

#include <algorithm>

namespace headscope {

std::optional<HeadId> headNamed(const std::string& name) {
    const auto parts = split(name, '.');
    if (parts.size() != 3)
        return std::nullopt;
    const auto* kind = std::ranges::find(attentionKinds, parts[0], kindName);
    const int layer = parseInteger(parts[1]).value_or(-1);
    const int head = parseInteger(parts[2]).value_or(-1);
    constexpr int largestIndex = 9999;
    if (kind == attentionKinds.end() || std::min(layer, head) < 0 || std::max(layer, head) > largestIndex)
        return std::nullopt;
    return HeadId{{*kind, layer}, head};
}

} // namespace headscope
