#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/device.h"

#include <memory>
#include <optional>

namespace headscope {

class CheckpointPlan;
struct Model;

/// The largest differences of a reloaded export's logits, on random sentences.
struct ReloadCheck {
    double fromMasked = 0;
    /// From the masked model with its changed weights rounded as they are stored, if they are. Then this is the check.
    std::optional<double> fromRounded;
    Precision precision = Precision::Fp32;
};

/// Throws InputError unless the export computes what was planned.
ReloadCheck checkReloaded(const std::shared_ptr<const Model>& reloaded, const CheckpointPlan& plan,
                          const Cancellation& cancellation);

} // namespace headscope
