#include "engine/model/loading/modelbuilder.h"

#include "engine/model/attention/attentionshape.h"
#include "engine/model/narrowing.h"
#include "engine/model/positions.h"

#include <ATen/ops/cat.h>

namespace headscope {
namespace {

using Parts = std::vector<WeightSource::Part>;

class ModelBuilder {
public:
    ModelBuilder(const Model& model, WeightSource& source, at::Device device)
        : m_architecture(model.architecture), m_layout(m_architecture.headLayout()), m_biases(m_architecture.biases),
          m_source(source), m_device(device), m_precision(model.precision), m_streamType(model.streamType),
          m_width(m_architecture.width) {}

    void fill(Stack& stack, AttentionKind kind, WeightScope scope) {
        const auto& described = m_architecture.stackOf(kind);
        if (described.layers == 0)
            return;
        if (scope != WeightScope::Layers)
            addEmbeddings(stack, kind, scope);
        stack.blocks.clear();
        for (int layer = 0; layer < described.layers; ++layer) {
            auto& block = stack.blocks.emplace_back();
            block.selfAttention = attention({kind, layer});
            if (!described.crossAttention.query.empty())
                block.crossAttention = attention({AttentionKind::Cross, layer});
            block.feedForward = feedForward({kind, layer});
            if (m_architecture.bypassedLayers.contains({kind, layer}))
                bypass(block, m_architecture);
        }
        stack.finalNorm = norm(described.finalNorm);
    }

    void addOutput(Model& model) {
        const auto& described = m_architecture.output;
        const std::int64_t count = m_architecture.outputCount();
        const std::int64_t width = described.hiddenWidth.value_or(m_width);
        model.output.weight = table(described.projection, width, count, Matrix::Use::Products);
        // It is a third of a translator's work. Language models have outliers there that 8 bits cannot hold.
        if (m_precision == Precision::Int8 && m_architecture.task->decodes)
            model.output.weight = model.output.weight.roundedTo(m_precision);
        const bool hasBias =
            std::ranges::any_of(described.bias, [this](const auto& name) { return m_source.has(name); });
        if (hasBias || (!described.bias.empty() && !described.biasIsOptional))
            model.output.bias = m_source.readVector(described.bias, count);
        if (!described.hidden.empty())
            model.hidden = linear({{described.hidden, width}}, m_width, m_biases.hiddenOutput);
        model.hiddenNorm = norm(described.norm, width);
    }

private:
    void addEmbeddings(Stack& stack, AttentionKind kind, WeightScope scope) {
        const auto& described = m_architecture.stackOf(kind);
        const std::int64_t width = described.embeddingWidth.value_or(m_width);
        const auto isThere = [this](const std::string& module) { return m_source.has(module + ".weight"); };
        if (scope == WeightScope::Whole || std::ranges::any_of(described.tokenEmbedding, isThere))
            stack.tokens = table(described.tokenEmbedding, width, described.vocabularySize, Matrix::Use::LookUps);
        addPositions(stack, kind, width);
        addDistances(stack, kind);
        if (!described.segmentEmbedding.empty())
            stack.segments =
                m_source.read(described.segmentEmbedding + ".weight", {m_architecture.segmentCount, width});
        stack.embeddingNorm = norm(described.embeddingNorm, width);
        if (!described.embeddingProjection.empty())
            stack.embeddingProjection =
                storedLinear({{described.embeddingProjection, m_width}}, width, true, Matrix::Use::Products);
    }

    /// Never rounded: GPT-2's logits would come in steps of 0.5 in bf16, which is more than most heads move them.
    Matrix table(const std::vector<std::string>& modules, std::int64_t width, std::int64_t rows, Matrix::Use use) {
        return m_source.readTied(modules, width, rows, use);
    }

    Linear linear(const Parts& parts, std::int64_t inputs, bool hasBias, Matrix::Use use = Matrix::Use::Products) {
        return storedLinear(parts, inputs, hasBias, use).roundedTo(m_precision);
    }

    Linear storedLinear(const Parts& parts, std::int64_t inputs, bool hasBias, Matrix::Use use) {
        Linear result{m_source.readMatrix(parts, inputs, use)};
        if (hasBias) {
            std::vector<Tensor> biases;
            for (const auto& [module, outputs] : parts)
                biases.push_back(m_source.read(module + ".bias", {outputs}));
            result.bias = at::cat(biases);
        }
        return result;
    }

    void addDistances(Stack& stack, AttentionKind kind) {
        const auto& described = m_architecture.stackOf(kind);
        const std::int64_t buckets = m_architecture.relativeBuckets;
        if (!described.distanceEmbedding.empty())
            stack.distances =
                norm(described.distanceNorm)
                    .forward(m_source.read(described.distanceEmbedding + ".weight", {2 * buckets, m_width})
                                 .to(m_streamType));
        if (described.positionBias.empty())
            return;
        const auto table = m_source.read(described.positionBias + ".weight", {buckets, described.heads}).cpu();
        const auto direction = kind == AttentionKind::Encoder ? Direction::Both : Direction::Backward;
        stack.positionBias = biasByDistance(table, m_architecture.relativeMaxDistance, direction).to(m_device);
    }

    void addPositions(Stack& stack, AttentionKind kind, std::int64_t width) {
        const auto& described = m_architecture.stackOf(kind);
        const auto name = described.positions + ".weight";
        const auto rows = std::int64_t{m_architecture.maxTokens} + m_architecture.positionOffset;
        if (stack.positions.defined() && m_architecture.positions != Positions::Learned)
            return;
        switch (m_architecture.positions) {
        case Positions::Rotary:
        case Positions::RelativeBuckets: return;
        case Positions::FairseqSinusoidal:
            stack.positions = fairseqPositions(rows, m_width).to(m_device);
            stack.positions[m_architecture.positionOffset - 1].zero_();
            return;
        case Positions::Sinusoidal:
            if (m_source.has(name))
                break;
            stack.positions = sinusoidalPositions(rows, m_width).to(m_device);
            return;
        case Positions::Learned: break;
        }
        stack.positions = m_source.read(name, {rows, width});
    }

    Norm norm(const std::string& module, std::optional<std::int64_t> size = {}) {
        Norm norm{m_architecture.norm, m_architecture.normEpsilon};
        if (module.empty())
            return norm;
        norm.weight = m_source.read(module + ".weight", {size.value_or(m_width)});
        // Gemma's norms work in fp32, as in Transformers.
        norm.weight = norm.kind == NormKind::RootMeanSquareFromOne ? norm.weight + 1 : norm.weight.to(m_streamType);
        if (norm.kind == NormKind::Layer && m_biases.layerNorms)
            norm.bias = m_source.read(module + ".bias", {size.value_or(m_width)}).to(m_streamType);
        return norm;
    }

    /// All but the weights.
    Attention shapeOfAttention(LayerId id) const {
        const auto& described = m_architecture.stackOf(id.kind);
        Attention attention{id};
        setHeads(attention, m_layout.heads(id), m_architecture, m_device);
        attention.scale = m_architecture.attentionScale.value_or(1 / std::sqrt(described.headSize)) /
                          (m_architecture.dividesAttentionByDepth ? id.index + 1 : 1);
        attention.softCap = m_architecture.attentionSoftCap;
        attention.isLocal = id.kind != AttentionKind::Cross && m_architecture.local.layers.contains(id.index);
        return attention;
    }

    Attention attention(LayerId id) {
        const auto& described = m_architecture.stackOf(id.kind);
        const auto names = m_architecture.attentionNames(id);
        auto result = shapeOfAttention(id);
        Parts parts{{names.query, result.queryWidth}, {names.key, result.keyWidth}, {names.value, result.keyWidth}};
        if (names.key.empty())
            parts = {{names.query, result.queryWidth + 2 * result.keyWidth}};
        if (id.kind == AttentionKind::Cross) {
            result.source = linear({parts.begin() + 1, parts.end()}, m_width, m_biases.queryKeyValue);
            parts.resize(1);
        }
        result.input = m_architecture.interleavesHeads
                           ? inThreeRuns(parts, described.headSize)
                           : linear(parts, m_width, m_biases.queryKeyValue, useOfInput(m_architecture, id));
        result.output = linear({{names.output, m_width}}, result.queryWidth, m_biases.attentionOutput);
        result.norm = norm(names.norm);
        result.outputNorm = norm(names.outputNorm);
        result.queryNorm =
            norm(names.queryNorm, m_architecture.normsSpanHeads ? result.queryWidth : described.headSize);
        result.keyNorm = norm(names.keyNorm, m_architecture.normsSpanHeads ? result.keyWidth : described.headSize);
        return result;
    }

    FeedForward feedForward(LayerId layer) {
        const auto& names = m_architecture.stackOf(layer.kind).feedForward;
        const std::int64_t size = m_architecture.unitsOf(layer);
        const auto named = [layer](const std::string& pattern) { return nameInLayer(pattern, layer.index); };
        const bool overflows = m_precision == Precision::Fp16 && m_architecture.overflowsFp16;
        const auto output =
            storedLinear({{named(names.output), m_width}}, size, m_biases.feedForward, Matrix::Use::Products);
        FeedForward result{.output = output.roundedTo(overflows ? Precision::Fp32 : m_precision),
                           .norm = norm(named(names.norm)),
                           .outputNorm = norm(named(names.outputNorm))};
        if (names.gate == names.input) {
            const auto both =
                linear({{named(names.input), 2 * size}}, m_width, m_biases.feedForward, Matrix::Use::LookUps);
            result.gate = outputsOf(both, 0, size);
            result.input = outputsOf(both, size, size);
            return result;
        }
        result.input = linear({{named(names.input), size}}, m_width, m_biases.feedForward);
        if (!names.gate.empty())
            result.gate = linear({{named(names.gate), size}}, m_width, m_biases.feedForward);
        return result;
    }

    /// From a projection that has query, key and value of each head in turn.
    Linear inThreeRuns(const Parts& parts, std::int64_t headSize) {
        const auto stored = storedLinear(parts, m_width, m_biases.queryKeyValue, Matrix::Use::LookUps);
        const auto sorted = [heads = stored.weight.outputs() / (3 * headSize), headSize](const Tensor& outputs) {
            return outputs.unflatten(-1, {heads, 3, headSize}).transpose(-3, -2).flatten(-3);
        };
        return Linear{Matrix(sorted(stored.weight.dense()), Matrix::Use::Products),
                      stored.bias.defined() ? sorted(stored.bias) : Tensor()}
            .roundedTo(m_precision);
    }

    static Linear outputsOf(const Linear& whole, std::int64_t first, std::int64_t count) {
        const Matrix weight(whole.weight.dense().narrow(1, first, count), Matrix::Use::Products);
        Linear part{weight.roundedTo(whole.weight.precision())};
        if (whole.bias.defined())
            part.bias = whole.bias.narrow(0, first, count);
        return part;
    }

    const Architecture& m_architecture;
    HeadLayout m_layout;
    Biases m_biases;
    WeightSource& m_source;
    at::Device m_device;
    Precision m_precision;
    at::ScalarType m_streamType;
    std::int64_t m_width;
};

} // namespace

void buildWeights(Model& model, WeightSource& source, at::Device device, WeightScope scope) {
    ModelBuilder builder(model, source, device);
    // The output goes first, so that a table that is tied to it is laid out for products.
    if (scope == WeightScope::Whole && !model.architecture.task->embeds)
        builder.addOutput(model);
    builder.fill(model.encoder, AttentionKind::Encoder, scope);
    if (scope != WeightScope::Encoder)
        builder.fill(model.decoder, AttentionKind::Decoder, scope);
}

} // namespace headscope
