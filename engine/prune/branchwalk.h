#pragma once

#include "engine/model/forcedbatch.h"

namespace headscope {

/// A teacher-forced batch on its way through a model, one residual branch at a time. The caller applies each output
/// projection, and so can fit it first. The batch must outlive the walk. A copy goes its own way.
class BranchWalk {
public:
    explicit BranchWalk(const ForcedBatch& batch) : m_batch(&batch) {}

    /// Runs the branch up to its output projection. Branches must come in the order of branchesOf().
    void open(BranchId branch, const Pass& pass);
    /// What enters the projection, and the stream that its output will join.
    const Tensor& hidden() const { return m_open.hidden; }
    const Tensor& residual() const { return m_open.residual; }
    /// Whether the projection's output is normalised before it joins the stream.
    bool normalisesOutput() const { return outputNorm().weight.defined(); }
    void close(const Tensor& projected, const Pass& pass);

private:
    BranchTrace openAttentionOf(const Block& block, AttentionKind kind, const Pass& pass) const;
    const Norm& outputNorm() const;

    const ForcedBatch* m_batch;
    const Stack* m_stack = nullptr;
    Tensor m_encoded;
    Tensor m_stream;
    /// Kept only for a feed-forward that reads it.
    Tensor m_attentionInput;
    BranchTrace m_open;
};

} // namespace headscope
