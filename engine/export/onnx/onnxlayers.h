#pragma once

#include "engine/export/onnx/onnxgraph.h"
#include "engine/model/model.h"

/// The parts of a Transformer as nodes of a graph. Streams are [batch, length, width].
namespace headscope {

/// What a stack's layers know of its tokens.
struct OnnxTokens {
    /// [batch, length] each: the ids; 1 for a token and 0 for padding; and the number of tokens before it.
    OnnxGraph::Value ids;
    OnnxGraph::Value mask;
    OnnxGraph::Value positions;
    /// [length, length]: a key's place less its query's.
    OnnxGraph::Value distances;
    /// [batch, 1, 1, length], to add to scores.
    OnnxGraph::Value paddingBias;
};

class OnnxLayers {
public:
    using Value = OnnxGraph::Value;

    OnnxLayers(OnnxGraph& graph, const Model& model)
        : m_graph(graph), m_model(model), m_architecture(model.architecture) {}

    OnnxTokens tokensOf(const Value& ids, const Value& mask);
    /// In int8 if the weights are. With a range, only those of its outputs.
    Value linear(const Linear& linear, const Value& x, std::int64_t first = 0, std::optional<std::int64_t> end = {});
    Value norm(const Norm& norm, const Value& x);
    Value activate(Activation activation, const Value& x);
    /// `encoded` is what cross-attention reads. With `firstOnly`, the result has only each text's first token.
    Value block(const Block& block, const Value& x, const OnnxTokens& tokens, const Value& encoded, bool firstOnly);

private:
    Value int8Product(const Value& x, const Tensor& weights);
    Value byHead(const Value& x, const Norm& norm, std::int64_t headSize);
    Value rotated(const Value& heads, const Rotary& rotary, const OnnxTokens& tokens, std::int64_t headSize);
    Value distanceScores(const Attention& attention, const Value& query, const Value& key, const OnnxTokens& tokens);
    Value biased(Value scores, const Attention& attention, const OnnxTokens& tokens);
    Value attend(const Attention& attention, const Value& input, const OnnxTokens& tokens, const Value& encoded,
                 bool firstOnly);
    /// `hidden` has no name where the branch is empty.
    template <typename Weights>
    Value closeBranch(const Weights& weights, const Value& hidden, const Value& residual);
    bool normComesFirst() const { return m_architecture.normPlacement == NormPlacement::BeforeBranch; }

    OnnxGraph& m_graph;
    const Model& m_model;
    const Architecture& m_architecture;
};

} // namespace headscope
