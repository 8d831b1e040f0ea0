#pragma once

#include "engine/model/model.h"

/// From final states, a row per prediction, to logits and what they are worth.
namespace headscope {

/// What enters the output projection.
Tensor outputFeatures(const Model& model, const Tensor& states);
/// Throws if one is not finite.
Tensor logitsOf(const Model& model, const Tensor& states);
Tensor uncheckedLogitsOf(const Model& model, const Tensor& states);
/// Rows whose logits are computed at once, so that a large vocabulary takes bounded memory.
std::int64_t logitRowsPerChunk(const Model& model);

/// An entry per row. Losses and divergences are in nats.
struct Verdicts {
    TokenIds best;
    std::vector<float> losses;
    /// The probability of the best.
    std::vector<float> confidences;
    /// These three only if the dense model's states were given. The divergence is KL(dense, this).
    TokenIds denseBest;
    std::vector<float> divergences;
    std::vector<float> denseLosses;
};

/// The dense model comes along, because training may have changed the other's output layer.
struct DenseStates {
    const Model* model = nullptr;
    Tensor states;
};

Verdicts judge(const Model& model, const Tensor& states, const TokenIds& targets, const DenseStates& dense = {});
/// Of each row against its target. Differentiable, and neither chunked nor checked.
Tensor crossEntropy(const Model& model, const Tensor& states, std::span<const TokenId> targets);

} // namespace headscope
