#pragma once

#include "engine/circuit/twinruns.h"
#include "engine/circuit/wiring.h"
#include "engine/model/block.h"

namespace headscope {

/// Passes in which every receiver reads a stream of its own. They hold a row for each sender and for each receiver,
/// and none for an edge.
class WiredPasses {
public:
    /// Both must outlive it.
    WiredPasses(const Wiring& wiring, const TwinRuns& runs);
    WiredPasses(const WiredPasses&) = delete;
    WiredPasses& operator=(const WiredPasses&) = delete;

    /// [receivers, senders], summed over the cases: each edge's first-order effect, with the gradient taken where the
    /// embeddings have come `share` of the way from the corrupted prompt's to the clean one's.
    Tensor estimates(double share);
    /// Each case's logit difference if these edges carry this pass's outputs, and all others the corrupted prompt's.
    Tensor keepingOnly(std::span<const Wiring::Wire> wires) const;

private:
    const Stack& stack() const { return m_runs.batch.model.stackOf(m_runs.batch.model.architecture.inputKind()); }
    /// The gated heads, from their queries, keys and values.
    Tensor attend(const Attention& attention, const AttentionInputs& inputs) const;
    Tensor differencesOf(const Tensor& stream) const;
    /// [senders, tokens, width]: corrupted outputs less clean ones.
    Tensor changes() const;

    const Wiring& m_wiring;
    const TwinRuns& m_runs;
    StandIns m_standIns;
    BlockContext m_context;
    /// Made when first needed.
    Tensor m_changes;
};

} // namespace headscope
