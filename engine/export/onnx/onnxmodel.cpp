#include "engine/export/onnx/onnxmodel.h"

#include "engine/core/errors.h"
#include "engine/export/onnx/onnxlayers.h"
#include "engine/hub/embedderfiles.h"

namespace headscope {
namespace {

class OnnxModel {
public:
    using Value = OnnxGraph::Value;

    OnnxModel(OnnxGraph& graph, const Model& model)
        : m_graph(graph), m_model(model), m_architecture(model.architecture), m_layers(graph, model) {}

    void build() {
        const OnnxGraph::Dimensions byToken{"batch", "length"};
        const auto ids = m_graph.input("input_ids", byToken);
        const auto tokens = m_layers.tokensOf(ids, m_graph.input("attention_mask", byToken));
        if (m_architecture.segmentCount > 1)
            m_segments = m_graph.input("token_type_ids", byToken);
        // An embedder gives its tokens' states too.
        const bool poolsEarly = canPoolEarly(m_architecture) && !m_architecture.task->embeds;
        auto states = run(m_model.stackOf(m_architecture.inputKind()), tokens, {}, poolsEarly);
        if (m_architecture.hasBothStacks())
            states = run(m_model.decoder, shifted(tokens), states, false);

        const std::int64_t outputs = m_architecture.outputCount();
        if (m_architecture.task->tags)
            return m_graph.output("logits", head(states), {"batch", "length", outputs});
        const auto pooled =
            head(m_graph.node("Squeeze", {poolsEarly ? states : pool(states, tokens), m_graph.integers({1})}));
        if (!m_architecture.task->embeds)
            return m_graph.output("logits", pooled, {"batch", outputs});
        const auto modules = embedderModules(m_model.checkpoint.folder);
        const bool normalises = !modules.empty() && modules.back().kind == "Normalize";
        m_graph.output("last_hidden_state", states, {"batch", "length", std::int64_t{m_architecture.width}});
        m_graph.output("sentence_embedding", normalises ? m_graph.node("LpNormalization", {pooled}) : pooled,
                       {"batch", outputs});
    }

private:
    /// What a classifier's decoder reads: the start token, then all but the last.
    OnnxTokens shifted(OnnxTokens tokens) {
        tokens.ids = m_graph.node("Pad", {m_graph.slice(tokens.ids, 1, 0, -1), m_graph.integers({0, 1, 0, 0}),
                                          m_graph.integer(m_model.generation.start)});
        return tokens;
    }

    Value positionRows(const OnnxTokens& tokens) {
        auto& graph = m_graph;
        const auto offset = m_architecture.positionOffset;
        if (!m_architecture.positionlessToken)
            return graph.node("Add", {tokens.positions, graph.integer(offset)});
        const auto isCounted =
            graph.node("Not", {graph.node("Equal", {tokens.ids, graph.integer(*m_architecture.positionlessToken)})});
        const auto counted = graph.cast(isCounted, at::kLong);
        return graph.node("Add", {graph.node("Mul", {graph.node("CumSum", {counted, graph.integer(1)}), counted}),
                                  graph.integer(offset - 1)});
    }

    Value embed(const Stack& stack, const OnnxTokens& tokens) {
        auto& graph = m_graph;
        if (m_table.empty() || !stack.tokens.isSameAs(m_model.encoder.tokens))
            m_table = graph.constant(stack.tokens.dense().t());
        auto x = graph.node("Gather", {m_table, tokens.ids});
        if (m_architecture.embeddingScale != 1)
            x = graph.node("Mul", {x, graph.number(m_architecture.embeddingScale)});
        if (stack.segments.defined())
            x = graph.node("Add", {x, m_segments.empty()
                                          ? graph.constant(stack.segments[0])
                                          : graph.node("Gather", {graph.constant(stack.segments), m_segments})});
        if (stack.positions.defined())
            x = graph.node("Add", {x, graph.node("Gather", {graph.constant(stack.positions), positionRows(tokens)})});
        x = m_layers.norm(stack.embeddingNorm, x);
        return stack.embeddingProjection ? m_layers.linear(*stack.embeddingProjection, x) : x;
    }

    Value run(const Stack& stack, const OnnxTokens& tokens, const Value& encoded, bool poolsEarly) {
        auto x = embed(stack, tokens);
        for (const auto& block : stack.blocks)
            x = m_layers.block(block, x, tokens, encoded, poolsEarly && &block == &stack.blocks.back());
        return m_layers.norm(stack.finalNorm, x);
    }

    /// [batch, length]: what each token counts for.
    Value weightsOf(Pooling pooling, const OnnxTokens& tokens) {
        auto& graph = m_graph;
        auto counts = graph.cast(tokens.mask, at::kFloat);
        if (pooling >= Pooling::Mean) {
            if (pooling == Pooling::MeanByPosition)
                counts = graph.node("Mul", {counts, graph.node("CumSum", {counts, graph.integer(1)})});
            const auto total = graph.node("ReduceSum", {counts, graph.integers({1})});
            return graph.node("Div", {counts, pooling == Pooling::SumOverRoot ? graph.node("Sqrt", {total}) : total});
        }
        if (pooling != Pooling::First) {
            const auto isToken = graph.node("Equal", {tokens.ids, graph.integer(m_architecture.output.poolingToken)});
            const auto isWanted = pooling == Pooling::LastEndOfSentence ? isToken : graph.node("Not", {isToken});
            counts = graph.node("Mul", {counts, graph.cast(isWanted, at::kFloat)});
        }
        const auto seen = graph.node("CumSum", {counts, graph.integer(1)},
                                     {{"reverse", std::int64_t{pooling == Pooling::First ? 0 : 1}}});
        return graph.node("Mul", {counts, graph.cast(graph.node("Equal", {seen, graph.number(1)}), at::kFloat)});
    }

    /// [batch, 1, the poolings' widths]
    Value pool(const Value& states, const OnnxTokens& tokens) {
        auto& graph = m_graph;
        std::vector<Value> parts;
        for (const auto pooling : m_architecture.output.poolings) {
            if (pooling == Pooling::Largest) {
                const auto lowered = graph.node(
                    "Add", {states, graph.node("Reshape", {tokens.paddingBias, graph.integers({0, -1, 1})})});
                parts.push_back(graph.node("ReduceMax", {lowered, graph.integers({1})}));
            } else {
                parts.push_back(graph.node("MatMul", {graph.unsqueezed(weightsOf(pooling, tokens), {1}), states}));
            }
        }
        return graph.node("Concat", parts, {{"axis", std::int64_t{-1}}});
    }

    Value head(Value x) {
        if (m_model.hidden)
            x = m_layers.norm(m_model.hiddenNorm,
                              m_layers.activate(m_architecture.output.activation, m_layers.linear(*m_model.hidden, x)));
        return m_architecture.task->embeds && m_architecture.output.denseModules.empty()
                   ? x
                   : m_layers.linear(m_model.output, x);
    }

    OnnxGraph& m_graph;
    const Model& m_model;
    const Architecture& m_architecture;
    OnnxLayers m_layers;
    Value m_segments;
    Value m_table;
};

} // namespace

void requireOnnxCanHold(const Architecture& architecture) {
    if (!architecture.task->pools() && !architecture.task->tags)
        throw InputError("ONNX is written for classifiers, scorers, taggers and embedders, and this is ",
                         architecture.task->modelName, ". Export it as stock or compact, or a Llama as GGUF.");
    if (!architecture.rotary.longFrequencies.empty())
        throw InputError("This model's positions depend on the length of the text, which the ONNX export cannot state. "
                         "Export it as stock or compact.");
}

std::int64_t writeOnnx(const Model& model, const fs::path& path, const Cancellation& cancellation) {
    OnnxGraph graph;
    OnnxModel(graph, model).build();
    return graph.write(path, cancellation);
}

} // namespace headscope
