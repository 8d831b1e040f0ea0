#include "engine/circuit/headwise.h"

namespace headscope {

Tensor centredFor(const Norm& norm, const Tensor& rows) {
    return norm.kind == NormKind::Layer ? rows - rows.mean(-1, true) : rows;
}

Tensor scaleIn(const Norm& norm, const Tensor& rows) {
    return (centredFor(norm, rows).square().mean(-1, true) + norm.epsilon).sqrt();
}

std::int64_t indexOf(HeadId head, const Attention& attention) {
    return std::ranges::find(attention.heads, head) - attention.heads.begin();
}

AttentionInputs withoutGroups(AttentionInputs inputs) {
    for (auto* shared : {&inputs.key, &inputs.value})
        *shared = inputs.ungrouped(shared->unflatten(1, {-1, inputs.headSize()}), 1).flatten(1);
    inputs.keyValueOfHead = Tensor();
    inputs.hasEqualGroups = true;
    return inputs;
}

Tensor& inputAt(AttentionInputs& inputs, Inlet inlet) {
    return inlet == Inlet::Query ? inputs.query : inlet == Inlet::Key ? inputs.key : inputs.value;
}

Tensor projectedByHead(const Attention& attention, const Tensor& hidden) {
    const auto heads = std::ssize(attention.heads);
    return hidden.unflatten(1, {heads, -1})
        .transpose(0, 1)
        .bmm(attention.output.weight.dense().unflatten(0, {heads, -1}));
}

Tensor changeByHead(const Attention& attention, const Tensor& hidden, const Tensor& other) {
    const auto& norm = attention.outputNorm;
    if (!norm.weight.defined())
        return projectedByHead(attention, hidden - other);
    const auto written = [&](const Tensor& features) {
        auto parts = projectedByHead(attention, features);
        if (attention.output.bias.defined())
            parts += attention.output.bias.to(at::kFloat) / parts.size(0);
        return centredFor(norm, parts) * norm.weight.to(at::kFloat) / scaleIn(norm, parts.sum(0));
    };
    return written(hidden) - written(other);
}

Tensor projectCopies(const Attention& attention, const Tensor& denseWeights, Inlet inlet, const Tensor& heads,
                     const Tensor& copies) {
    const auto size = attention.queryWidth / std::ssize(attention.heads);
    const bool isQuery = inlet == Inlet::Query;
    const auto first = isQuery ? 0 : attention.queryWidth + (inlet == Inlet::Value ? attention.keyWidth : 0);
    const auto width = isQuery ? attention.queryWidth : attention.keyWidth;
    const auto weights = denseWeights.narrow(1, first, width);
    const auto bias = attention.input.bias.defined() ? attention.input.bias.narrow(0, first, width).to(at::kFloat)
                                                     : weights.new_zeros({width});
    const auto blocks =
        isQuery || !attention.keyValueOfHead.defined() ? heads : attention.keyValueOfHead.index_select(0, heads);
    const auto norm = isQuery ? attention.queryNorm : inlet == Inlet::Key ? attention.keyNorm : Norm();
    const auto inputs = copies.requires_grad() ? attention.norm.forward(copies)
                                               : attention.norm.forward(copies.flatten(0, 1)).view(copies.sizes());
    // A norm over all heads together needs all of them from each copy.
    if (norm.weight.defined() && norm.weight.size(0) != size)
        return norm.forward(inputs.matmul(weights) + bias)
            .unflatten(2, {-1, size})
            .gather(2, blocks.view({-1, 1, 1, 1}).expand({-1, copies.size(1), 1, size}))
            .squeeze(2);
    return norm.forward(inputs.bmm(weights.unflatten(1, {-1, size}).transpose(0, 1).index_select(0, blocks)) +
                        bias.view({-1, 1, size}).index_select(0, blocks));
}

} // namespace headscope
