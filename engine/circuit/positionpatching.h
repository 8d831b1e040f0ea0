#pragma once

#include "engine/circuit/twinruns.h"

namespace headscope {

/// One head patched at some positions of one case.
struct Patch {
    /// Among the batch's cases.
    std::size_t sentence = 0;
    HeadId head;
    /// In order.
    std::vector<std::int64_t> positions;
};

/// Runs many patches side by side, each on a copy of its case.
class PositionPatcher {
public:
    /// The runs must outlive it.
    explicit PositionPatcher(const TwinRuns& runs);

    /// How many tokens it has to compute. Zero if it is sure to change nothing.
    std::int64_t tokensFor(const Patch& patch) const;
    /// The change in logit difference for each. All are in one layer.
    std::vector<float> run(std::span<const Patch> patches) const;

private:
    /// Where the computation starts.
    std::int64_t firstPositionOf(const Patch& patch) const { return m_keyValues.empty() ? 0 : patch.positions.front(); }
    Tensor runTails(std::span<const Patch> patches, const Stream& from, const Pass& pass) const;

    const TwinRuns& m_runs;
    /// Of each layer on the clean prompts, as a KV cache holds them. In a causal model the tokens before a patch need
    /// no more than these. Empty if whole sentences are run.
    std::vector<Tensor> m_keyValues;
};

} // namespace headscope
