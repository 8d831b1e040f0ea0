#pragma once

#include "engine/prune/calibration.h"
#include "engine/prune/sublayers.h"

namespace headscope {

/// Puts each sublayer's parts in order on some calibration examples, and finds on others what each level would cost
/// the model of `current`. `round` varies the examples. With `sharesHeads`, a stack's self-attention gets one order.
Steps rankSublayers(const Calibration& calibration, const HeadMask& current, int round, bool sharesHeads,
                    const Stage& stage, std::vector<LayerChoices>& layers);
/// The memory that it takes at its peak.
double sublayerRankingBytes(const Model& model);

} // namespace headscope
