#pragma once

#include "engine/model/kernels/rowcopy.h"
#include "engine/model/standins.h"
#include "engine/model/transformer.h"

/// The one Transformer block, and its parts for those who run it piece by piece.
namespace headscope {

using SharedPlan = std::shared_ptr<const AttentionPlan>;

/// What a block needs besides its weights and its input.
struct BlockContext {
    SharedPlan selfPlan;
    SharedPlan localPlan;
    SharedPlan crossPlan;
    const DecoderMemory* memory = nullptr;
    /// Where the batch's keys and values go, if there is a KV cache.
    const RowCopy* toCache = nullptr;
    /// If defined, only these tokens ask questions and go on.
    Tensor keptRows;
    const StandIns* standIns = nullptr;
    /// For each token that goes on; undefined unless the variant has lanes.
    Tensor laneOfRow;
    /// If set, self-attention's heads before their gates: they are used if defined, and otherwise put there.
    Tensor* heads = nullptr;
};

SharedPlan makePlan(std::vector<AttentionSpan> spans, AttentionPlan::Options options = {});
BlockContext selfAttentionContext(const Model& model, AttentionKind kind, const TokenBatch& batch,
                                  const std::vector<AttentionSpan>& spans, bool isStepwise = false);

/// `ids` as in StackOptions.
Tensor embed(const Stack& stack, const TokenBatch& batch, const Pass& pass, const Tensor& ids = {});
/// input: [tokens, width], all sentences packed.
Tensor runBlock(const Block& block, const Tensor& input, const BlockContext& context, const Pass& pass);

/// Queries from a branch's input, and keys and values from that or, in cross-attention, from `keyValues`.
AttentionInputs projectHeads(const Attention& attention, const Tensor& input, const Tensor& keyValues,
                             const Pass& pass);
/// Shuts out of `hidden` the heads that are off, and puts their stand-ins in.
void applyGates(BranchTrace& branch, const BlockContext& context, const Pass& pass);
/// These two run a branch up to its output projection.
BranchTrace openAttention(const Attention& attention, const Tensor& x, const BlockContext& context, const Pass& pass);
BranchTrace openFeedForward(const FeedForward& feedForward, const Tensor& x, const Tensor& blockInput,
                            const Pass& pass);
/// The stream after a branch, from the sum of its output and the residual.
Tensor normaliseSum(const Tensor& sum, const Norm& norm, const Pass& pass);

} // namespace headscope
