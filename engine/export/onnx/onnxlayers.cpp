#include "engine/export/onnx/onnxlayers.h"

#include "engine/model/positions.h"

#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/tensor.h>

namespace headscope {
namespace {

using Integers = OnnxGraph::Integers;

constexpr double hiddenScore = -1e30;
const OnnxGraph::Attributes alongLastAxis{{"axis", std::int64_t{-1}}};
const OnnxGraph::Attributes swappingHeads{{"perm", Integers{0, 2, 1, 3}}};
const OnnxGraph::Attributes swappingLastTwo{{"perm", Integers{0, 1, 3, 2}}};

} // namespace

OnnxTokens OnnxLayers::tokensOf(const Value& ids, const Value& mask) {
    auto& graph = m_graph;
    const auto length = graph.node("Gather", {graph.node("Shape", {ids}), graph.integer(1)});
    const auto places = graph.node("Range", {graph.integer(0), length, graph.integer(1)});
    const auto isPadding = graph.node("Sub", {graph.number(1), graph.cast(mask, at::kFloat)});
    const auto before = graph.node("CumSum", {mask, graph.integer(1)}, {{"exclusive", std::int64_t{1}}});
    return {ids, mask, graph.node("Mul", {before, mask}), graph.node("Sub", {places, graph.unsqueezed(places, {1})}),
            graph.unsqueezed(graph.node("Mul", {isPadding, graph.number(hiddenScore)}), {1, 2})};
}

/// As Int8Matrix does it. One scale for a whole batch, as is usual, lets a few large tokens blur all the others.
OnnxLayers::Value OnnxLayers::int8Product(const Value& x, const Tensor& weights) {
    constexpr double steps = 127, smallest = 1e-30;
    auto& graph = m_graph;
    const auto outputScales = (weights.abs().amax(0) / steps).clamp_min(smallest);
    const auto largest = graph.node("ReduceMax", {graph.node("Abs", {x}), graph.integers({-1})});
    const auto rowScales =
        graph.node("Max", {graph.node("Div", {largest, graph.number(steps)}), graph.number(smallest)});
    const auto zero = graph.constant(at::scalar_tensor(128, at::kByte));
    const auto scaled = graph.node("Mul", {x, graph.node("Reciprocal", {rowScales})});
    const auto sums =
        graph.node("MatMulInteger", {graph.node("QuantizeLinear", {scaled, graph.number(1), zero}),
                                     graph.constant((weights / outputScales).round().to(at::kChar)), zero});
    return graph.node("Mul",
                      {graph.node("Mul", {graph.cast(sums, at::kFloat), graph.constant(outputScales)}), rowScales});
}

OnnxLayers::Value OnnxLayers::linear(const Linear& linear, const Value& x, std::int64_t first,
                                     std::optional<std::int64_t> end) {
    const auto weights = linear.weight.dense().slice(1, first, end);
    const auto product =
        linear.weight.int8() ? int8Product(x, weights) : m_graph.node("MatMul", {x, m_graph.constant(weights)});
    return linear.bias.defined() ? m_graph.node("Add", {product, m_graph.constant(linear.bias.slice(0, first, end))})
                                 : product;
}

OnnxLayers::Value OnnxLayers::norm(const Norm& norm, const Value& x) {
    auto& graph = m_graph;
    if (!norm.weight.defined())
        return x;
    if (norm.kind == NormKind::Layer) {
        const auto bias = norm.bias.defined() ? norm.bias : norm.weight * 0;
        return graph.node("LayerNormalization", {x, graph.constant(norm.weight), graph.constant(bias)},
                          {{"epsilon", static_cast<float>(norm.epsilon)}});
    }
    const auto meanSquare = graph.node("ReduceMean", {graph.node("Mul", {x, x}), graph.integers({-1})});
    const auto root = graph.node("Sqrt", {graph.node("Add", {meanSquare, graph.number(norm.epsilon)})});
    return graph.node("Mul", {graph.node("Div", {x, root}), graph.constant(norm.weight)});
}

OnnxLayers::Value OnnxLayers::activate(Activation activation, const Value& x) {
    switch (activation) {
    case Activation::Relu: return m_graph.node("Relu", {x});
    case Activation::Gelu: return m_graph.node("Gelu", {x});
    case Activation::GeluTanh: return m_graph.node("Gelu", {x}, {{"approximate", std::string("tanh")}});
    case Activation::Silu: return m_graph.node("Mul", {x, m_graph.node("Sigmoid", {x})});
    case Activation::Tanh: break;
    }
    return m_graph.node("Tanh", {x});
}

/// [batch, heads, length, head size]
OnnxLayers::Value OnnxLayers::byHead(const Value& x, const Norm& headNorm, std::int64_t headSize) {
    const bool isSpanning = m_architecture.normsSpanHeads;
    const auto heads =
        m_graph.node("Reshape", {isSpanning ? norm(headNorm, x) : x, m_graph.integers({0, 0, -1, headSize})});
    return m_graph.node("Transpose", {isSpanning ? heads : norm(headNorm, heads)}, swappingHeads);
}

OnnxLayers::Value OnnxLayers::rotated(const Value& heads, const Rotary& rotary, const OnnxTokens& tokens,
                                      std::int64_t headSize) {
    auto& graph = m_graph;
    const auto turned = std::ssize(rotary.frequencies);
    if (turned == 0)
        return heads;
    const auto positions = graph.unsqueezed(graph.cast(tokens.positions, at::kFloat), {1, 3});
    const auto angles = graph.node("Mul", {positions, graph.constant(at::tensor(rotary.frequencies))});
    const auto cosines = graph.node("Mul", {graph.node("Cos", {angles}), graph.number(rotary.amplitude)});
    const auto sines = graph.node("Mul", {graph.node("Sin", {angles}), graph.number(rotary.amplitude)});
    const auto parts = graph.split(heads, {turned, turned, headSize - 2 * turned});
    std::vector result{
        graph.node("Sub", {graph.node("Mul", {parts[0], cosines}), graph.node("Mul", {parts[1], sines})}),
        graph.node("Add", {graph.node("Mul", {parts[1], cosines}), graph.node("Mul", {parts[0], sines})})};
    if (!parts[2].empty())
        result.push_back(parts[2]);
    return graph.node("Concat", result, alongLastAxis);
}

/// DeBERTa's terms: each query with the keys of distances, and each key with their queries.
OnnxLayers::Value OnnxLayers::distanceScores(const Attention& attention, const Value& query, const Value& key,
                                             const OnnxTokens& tokens) {
    auto& graph = m_graph;
    const std::int64_t reach = std::max(m_architecture.maxTokens, m_architecture.relativeMaxDistance);
    const auto table = rowsOfDistances(reach, m_architecture.relativeBuckets, m_architecture.relativeMaxDistance);
    const auto places = graph.node("Clip", {graph.node("Sub", {graph.integer(reach), tokens.distances}),
                                            graph.integer(0), graph.integer(2 * reach)});
    const auto rows = graph.node("Gather", {graph.constant(table), places});
    const auto leading = graph.node(
        "Concat", {graph.node("Shape", {query}, {{"end", std::int64_t{2}}}), graph.integers({1, 1})}, alongLastAxis);
    const auto projected =
        attention.input.forward(m_model.encoder.distances).unflatten(1, {3, std::ssize(attention.heads), -1});
    const auto meet = [&](const Value& heads, std::int64_t part, const Value& chosen) {
        const auto products =
            graph.node("MatMul", {heads, graph.constant(projected.select(1, part).permute({1, 2, 0}))});
        return graph.node("GatherElements", {products, graph.node("Expand", {chosen, leading})}, alongLastAxis);
    };
    const auto fromKeys = graph.node("Transpose", {meet(key, 0, graph.node("Transpose", {rows}))}, swappingLastTwo);
    return graph.node("Add", {meet(query, 1, rows), fromKeys});
}

OnnxLayers::Value OnnxLayers::biased(Value scores, const Attention& attention, const OnnxTokens& tokens) {
    auto& graph = m_graph;
    const auto hide = [&](const Value& distances, std::int64_t largest) {
        const auto isHidden = graph.cast(graph.node("Greater", {distances, graph.integer(largest)}), at::kFloat);
        scores = graph.node("Add", {scores, graph.node("Mul", {isHidden, graph.number(hiddenScore)})});
    };
    if (attention.id.kind == AttentionKind::Decoder)
        hide(tokens.distances, 0);
    if (attention.isLocal)
        hide(graph.node("Abs", {tokens.distances}), m_architecture.local.reach);
    if (auto table = m_model.stackOf(attention.id.kind).positionBias; table.defined()) {
        if (attention.biasRowOfHead.defined())
            table = table.index_select(0, attention.biasRowOfHead);
        const auto reach = table.size(1) / 2;
        const auto places = graph.node("Clip", {graph.node("Add", {tokens.distances, graph.integer(reach)}),
                                                graph.integer(0), graph.integer(2 * reach)});
        scores = graph.node("Add", {scores, graph.node("Gather", {graph.constant(table), places}, alongLastAxis)});
    }
    return graph.node("Add", {scores, tokens.paddingBias});
}

OnnxLayers::Value OnnxLayers::attend(const Attention& attention, const Value& input, const OnnxTokens& tokens,
                                     const Value& encoded, bool firstOnly) {
    auto& graph = m_graph;
    const auto queryWidth = attention.queryWidth, keyWidth = attention.keyWidth;
    const bool isCross = attention.id.kind == AttentionKind::Cross;
    std::vector<Value> parts;
    if (isCross || firstOnly) {
        parts = graph.split(isCross ? linear(attention.source, encoded) : linear(attention.input, input, queryWidth),
                            {keyWidth, keyWidth});
        parts.insert(parts.begin(),
                     linear(attention.input, firstOnly ? graph.slice(input, 1, 0, 1) : input, 0, queryWidth));
    } else {
        parts = graph.split(linear(attention.input, input), {queryWidth, keyWidth, keyWidth});
    }
    const std::int64_t headSize = m_architecture.stackOf(attention.id.kind).headSize;
    const auto& rotary = attention.isLocal ? m_architecture.local.rotary : m_architecture.rotary;
    const auto ungrouped = [&](const Value& heads) {
        return attention.keyValueOfHead.defined()
                   ? graph.node("Gather", {heads, graph.constant(attention.keyValueOfHead)},
                                {{"axis", std::int64_t{1}}})
                   : heads;
    };
    const auto query = rotated(byHead(parts[0], attention.queryNorm, headSize), rotary, tokens, headSize);
    const auto key = ungrouped(rotated(byHead(parts[1], attention.keyNorm, headSize), rotary, tokens, headSize));
    auto scores = graph.node("MatMul", {query, graph.node("Transpose", {key}, swappingLastTwo)});
    if (m_model.encoder.distances.defined())
        scores = graph.node("Add", {scores, distanceScores(attention, query, key, tokens)});
    scores = graph.node("Mul", {scores, graph.number(attention.scale / attention.softCap.value_or(1))});
    if (attention.softCap)
        scores = graph.node("Mul", {graph.node("Tanh", {scores}), graph.number(*attention.softCap)});
    const auto weights = graph.node("Softmax", {biased(scores, attention, tokens)});
    const auto means = graph.node("MatMul", {weights, ungrouped(byHead(parts[2], {}, headSize))});
    return graph.node("Reshape", {graph.node("Transpose", {means}, swappingHeads), graph.integers({0, 0, queryWidth})});
}

template <typename Weights>
OnnxLayers::Value OnnxLayers::closeBranch(const Weights& weights, const Value& hidden, const Value& residual) {
    auto sum = residual;
    if (!hidden.empty())
        sum = m_graph.node("Add", {norm(weights.outputNorm, linear(weights.output, hidden)), residual});
    else if (weights.output.bias.defined())
        sum = m_graph.node(
            "Add",
            {residual, m_graph.constant(weights.outputNorm.forward(weights.output.bias.unsqueeze(0)).squeeze(0))});
    return normComesFirst() ? sum : norm(weights.norm, sum);
}

OnnxLayers::Value OnnxLayers::block(const Block& block, const Value& x, const OnnxTokens& tokens, const Value& encoded,
                                    bool firstOnly) {
    const auto read = [this](const Norm& branchNorm, const Value& stream) {
        return normComesFirst() ? norm(branchNorm, stream) : stream;
    };
    const auto through = [&](const Attention& attention, const Value& stream) {
        const auto hidden =
            attention.heads.empty() ? "" : attend(attention, read(attention.norm, stream), tokens, encoded, firstOnly);
        return closeBranch(attention, hidden, firstOnly ? m_graph.slice(stream, 1, 0, 1) : stream);
    };
    auto stream = through(block.selfAttention, x);
    if (block.crossAttention)
        stream = through(*block.crossAttention, stream);
    const auto& feedForward = block.feedForward;
    Value hidden;
    if (feedForward.output.weight.inputs() > 0) {
        const auto input = read(feedForward.norm, m_architecture.hasParallelBranches ? x : stream);
        hidden = activate(m_architecture.activation, linear(feedForward.gate.value_or(feedForward.input), input));
        if (feedForward.gate)
            hidden = m_graph.node("Mul", {hidden, linear(feedForward.input, input)});
    }
    return closeBranch(feedForward, hidden, stream);
}

} // namespace headscope
