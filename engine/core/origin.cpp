#include "engine/core/origin.h"

namespace headscope {

MaskOrigin originAsEdited(const MaskOrigin* known, const HeadMask& mask, const WorkspaceInfo& inSight) {
    auto origin = known ? *known : MaskOrigin();
    origin.headline = origin.headlineOf(mask);
    if (origin.heads == mask.offHeads() && mask.places().empty())
        return origin;
    const std::string chosen = "The heads were chosen by hand.";
    const std::string edited = " The mask was then edited by hand.";
    if (origin.description.empty())
        origin.description = chosen;
    else if (origin.description != chosen && !origin.description.ends_with(edited))
        origin.description += edited;
    origin.heads = mask.offHeads();
    origin.lookedAt = origin.lookedAt + textsOf(inSight);
    return origin;
}

} // namespace headscope
