#pragma once

#include "engine/analyses/circuit/circuit.h"

namespace headscope {

/// What CircuitAnalysis::prepare() finds out, and its refusals.
PromptFacts planCircuit(const CircuitAnalysis& question);
/// Fills in the answer stage by stage. No stage shows a figure before its end.
Steps searchCircuit(CircuitAnalysis& analysis, Context& context);

} // namespace headscope
