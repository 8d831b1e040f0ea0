#pragma once

#include "engine/core/headline.h"
#include "engine/core/heldout.h"

namespace headscope {

/// How a mask came about, and which texts had a part in it. Edits by hand inherit it.
struct MaskOrigin {
    /// As they were before any such edit.
    std::set<HeadId> heads;
    /// A sentence or two, for a model card.
    std::string description;
    /// Their figures were in sight while heads were picked.
    TextSet lookedAt;
    /// A method chose heads by them.
    TextSet calibratedOn;
    /// Empty unless weights were refitted or trained.
    TextSet fittedOn;
    Headline headline;

    /// What the mask's figures leave out, where other examples remain.
    TextSet usedFor(const HeadMask& mask) const { return mask.weights() ? calibratedOn + fittedOn : calibratedOn; }
    /// None once the mask has been edited.
    Headline headlineOf(const HeadMask& mask) const {
        const bool isAsMade = mask.offHeads() == heads && mask.places().empty() &&
                              mask.ablation().kind == AblationKind::Zero &&
                              mask.weights().has_value() != fittedOn.isEmpty();
        return isAsMade ? headline : Headline();
    }
};

/// Of the mask as it is now. What was edited by hand counts as picked on `inSight`. `known` may be null.
MaskOrigin originAsEdited(const MaskOrigin* known, const HeadMask& mask, const WorkspaceInfo& inSight);

} // namespace headscope
