#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/headmask.h"
#include "engine/study/archive.h"

namespace headscope {

/// The tensors that a study's masks refer to: changed weights, and what stands in for heads. Masks hold an index into
/// the lists "weights" and "stand_ins", so each is stored once.
class Attachments {
public:
    virtual ~Attachments() = default;

    virtual void transferWeights(const Archive& archive, std::optional<ChangedWeights>& weights) = 0;
    virtual void transferStandIns(const Archive& archive, Ablation& ablation) = 0;
};

} // namespace headscope
