#include "engine/core/headid.h"

#include "engine/core/errors.h"

namespace headscope {

std::string_view kindName(AttentionKind kind) {
    constexpr std::array<std::string_view, 3> names{"enc", "dec", "cross"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string LayerId::name() const {
    return concat(kindName(kind), '.', index);
}

std::string HeadId::name() const {
    return concat(layer.name(), '.', index);
}

} // namespace headscope
