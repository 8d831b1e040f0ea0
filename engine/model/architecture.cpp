#include "engine/model/architecture.h"

#include "engine/core/strings.h"

namespace headscope {

HeadLayout Architecture::headLayout() const {
    HeadLayout layout;
    for (const auto kind : attentionKinds)
        for (int layer = 0; layer < stackOf(kind).layers; ++layer)
            layout.addLayer({kind, layer}, stackOf(kind).heads);
    return layout;
}

std::string Architecture::outputProjectionName(LayerId layer) const {
    const auto& stack = stackOf(layer.kind);
    const auto& names = layer.kind == AttentionKind::Cross ? stack.crossAttention : stack.selfAttention;
    return nameInLayer(names.output, layer.index) + ".weight";
}

std::string nameInLayer(const std::string& pattern, int layer) {
    return replaceAll(pattern, "{}", std::to_string(layer));
}

} // namespace headscope
