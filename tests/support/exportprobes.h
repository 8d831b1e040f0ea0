#pragma once

#include "engine/api/session.h"

namespace headscope::test {

/// The mask with changed weights, as after a refit: every output projection's weights and biases, each moved by up to
/// `amount` in a way that no half-precision type holds.
HeadMask withPerturbedWeights(const WorkspaceHandle& workspace, HeadMask mask, double amount = 0.02);

} // namespace headscope::test
