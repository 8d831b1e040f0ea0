#include "engine/core/ablation.h"

#include "engine/core/errors.h"

namespace headscope {

std::string_view ablationName(AblationKind kind) {
    constexpr std::array<std::string_view, ablationKinds.size()> names{"zero", "mean", "resample", "patch"};
    return names.at(static_cast<std::size_t>(kind));
}

std::string Ablation::description() const {
    if (!needsReference(kind))
        return std::string(ablationName(kind));
    return concat(ablationName(kind), " (", examples, examples == 1 ? " example of " : " examples of ", reference,
                  ", seed ", seed, ")");
}

} // namespace headscope
