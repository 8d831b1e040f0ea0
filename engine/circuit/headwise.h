#pragma once

#include "engine/core/circuits/circuit.h"
#include "engine/model/pass.h"

/// A layer's attention, taken apart by head.
namespace headscope {

/// What the norm divides each row by.
Tensor scaleIn(const Norm& norm, const Tensor& rows);
/// Less each row's mean, if the norm takes that off.
Tensor centredFor(const Norm& norm, const Tensor& rows);

/// Its place among the layer's heads.
std::int64_t indexOf(HeadId head, const Attention& attention);
/// With keys and values of each head's own, so that one head can be given others than the rest of its group.
AttentionInputs withoutGroups(AttentionInputs inputs);
Tensor& inputAt(AttentionInputs& inputs, Inlet inlet);

/// What an attention or a feed-forward adds to the stream, from its hidden features.
template <typename Weights>
Tensor outputOf(const Weights& weights, const Tensor& hidden) {
    return weights.outputNorm.forward(weights.output.forward(hidden));
}
/// [heads, tokens, width]: each head's features through its part of the output projection, without the bias.
Tensor projectedByHead(const Attention& attention, const Tensor& hidden);
/// [heads, tokens, width]: how much more each head adds to the stream with `hidden` than with `other`. A norm on the
/// branch's output has the scale of all heads together, so the parts add up.
Tensor changeByHead(const Attention& attention, const Tensor& hidden, const Tensor& other);

/// Each of these heads' query, key or value, from a copy of the stream that it alone reads.
/// copies: [heads, tokens, width], before the norm. The result is [heads, tokens, head size]. Differentiable.
Tensor projectCopies(const Attention& attention, const Tensor& denseWeights, Inlet inlet, const Tensor& heads,
                     const Tensor& copies);

} // namespace headscope
