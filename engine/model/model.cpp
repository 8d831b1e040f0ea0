#include "engine/model/model.h"

#include "engine/core/freememory.h"
#include "engine/model/families/families.h"
#include "engine/model/panelproduct.h"
#include "engine/model/positions.h"
#include "engine/model/weightreader.h"

#include <ATen/ops/cat.h>

namespace headscope {
namespace {

class ModelBuilder {
public:
    ModelBuilder(const Architecture& architecture, WeightReader& reader, at::Device device)
        : m_architecture(architecture), m_reader(reader), m_device(device), m_width(architecture.width) {}

    Stack stack(AttentionKind kind) {
        const auto& described = m_architecture.stackOf(kind);
        Stack stack;
        stack.tokens = m_reader.readTied(described.tokenEmbedding, {described.vocabularySize, m_width}).to(m_device);
        addPositions(stack, kind);
        if (!described.segmentEmbedding.empty())
            stack.segments = tensor(described.segmentEmbedding + ".weight", {m_architecture.segmentCount, m_width});
        stack.embeddingNorm = norm(described.embeddingNorm);
        for (int layer = 0; layer < described.layers; ++layer) {
            auto& block = stack.blocks.emplace_back();
            block.selfAttention = attention(described.selfAttention, {kind, layer});
            if (!described.crossAttention.query.empty())
                block.crossAttention = attention(described.crossAttention, {AttentionKind::Cross, layer});
            block.feedForward = feedForward(described, layer);
        }
        stack.finalNorm = norm(described.finalNorm);
        return stack;
    }

    /// Several modules' outputs side by side, each `outputs` wide.
    Linear linear(const std::vector<std::string>& modules, std::int64_t inputs, std::int64_t outputs) {
        std::vector<Tensor> weights, biases;
        for (const auto& module : modules) {
            weights.push_back(tensor(module + ".weight", {outputs, inputs}));
            if (m_architecture.hasBiases)
                biases.push_back(tensor(module + ".bias", {outputs}));
        }
        return {at::cat(weights).t().contiguous(), biases.empty() ? Tensor() : at::cat(biases)};
    }

    Linear generator() {
        const auto& described = m_architecture.generator;
        const std::int64_t size = m_architecture.decoder.vocabularySize;
        Linear projection{m_reader.readTied(described.projection, {size, m_width}).to(m_device).t().contiguous()};
        if (m_reader.has(described.bias))
            projection.bias = tensor(described.bias, {1, size}).flatten();
        return projection;
    }

private:
    Tensor tensor(const std::string& name, at::IntArrayRef shape) { return m_reader.read(name, shape).to(m_device); }

    void addPositions(Stack& stack, AttentionKind kind) {
        const auto& described = m_architecture.stackOf(kind);
        const auto name = described.positions + ".weight";
        if (m_architecture.positions == Positions::RelativeBuckets) {
            const auto table = m_reader.read(name, {m_architecture.relativeBuckets, described.heads});
            const auto direction = kind == AttentionKind::Encoder ? Direction::Both : Direction::Backward;
            stack.positionBias = biasByDistance(table, m_architecture.relativeMaxDistance, direction).to(m_device);
        } else if (m_architecture.positions == Positions::Sinusoidal && !m_reader.has(name)) {
            stack.positions = sinusoidalPositions(m_architecture.maxTokens, m_width).to(m_device);
        } else {
            stack.positions = tensor(name, {m_architecture.maxTokens, m_width});
        }
    }

    Norm norm(const std::string& module) {
        Norm norm{m_architecture.norm, m_architecture.normEpsilon};
        if (!module.empty()) {
            norm.weight = tensor(module + ".weight", {m_width});
            if (norm.kind == NormKind::Layer)
                norm.bias = tensor(module + ".bias", {m_width});
        }
        return norm;
    }

    Attention attention(const AttentionNames& names, LayerId id) {
        const auto& described = m_architecture.stackOf(id.kind);
        const auto inner = std::int64_t{described.heads} * described.headSize;
        const auto named = [id](const std::string& pattern) { return nameInLayer(pattern, id.index); };
        const auto fused = linear({named(names.query), named(names.key), named(names.value)}, m_width, inner);
        return {id,
                described.heads,
                fused,
                fused.outputs(0, inner),
                fused.outputs(inner, 2 * inner),
                linear({named(names.output)}, inner, m_width),
                norm(named(names.norm))};
    }

    FeedForward feedForward(const StackDescription& described, int layer) {
        const auto& names = described.feedForward;
        FeedForward result{.input = linear({nameInLayer(names.input, layer)}, m_width, described.feedForwardSize),
                           .output = linear({nameInLayer(names.output, layer)}, described.feedForwardSize, m_width),
                           .norm = norm(nameInLayer(names.norm, layer))};
        if (!names.gate.empty())
            result.gate = linear({nameInLayer(names.gate, layer)}, m_width, described.feedForwardSize);
        return result;
    }

    const Architecture& m_architecture;
    WeightReader& m_reader;
    at::Device m_device;
    std::int64_t m_width;
};

/// Packs the weights that inference multiplies by, where the processor has a kernel and a second copy fits well.
void packForCpu(Model& model) {
    constexpr std::int64_t headroom = 3;
    const auto width = kernels::widestPanel();
    if (!model.device().is_cpu() || width == 0 ||
        headroom * model.parameterCount * std::int64_t{sizeof(float)} > freeMemory())
        return;
    std::vector linears{&model.output};
    for (auto* stack : {&model.encoder, &model.decoder}) {
        for (auto& [self, cross, feedForward] : stack->blocks) {
            linears.insert(linears.end(), {&self.fused, &self.output, &feedForward.input, &feedForward.output});
            if (feedForward.gate)
                linears.push_back(&*feedForward.gate);
            if (cross)
                linears.insert(linears.end(), {&cross->query, &cross->keyValue, &cross->output});
        }
    }
    for (auto* linear : linears)
        linear->pack(width);
}

void addSilentHeads(const Attention& attention, HeadMask& mask) {
    const auto isUsed = toIndices(attention.output.weight.view({attention.heads, -1}).any(1));
    for (int head = 0; head < attention.heads; ++head)
        mask.setOff({attention.id, head}, isUsed[head] == 0);
}

} // namespace

std::shared_ptr<const Model> loadModel(const fs::path& folder, const std::string& device,
                                       const Cancellation& cancellation, const ProgressCallback& progress) {
    auto model = std::make_shared<Model>();
    model->folder = folder;
    const auto& architecture = model->architecture = describeCheckpoint(folder);
    WeightReader reader(folder, cancellation, progress);
    ModelBuilder builder(architecture, reader, at::Device(device));

    model->encoder = builder.stack(AttentionKind::Encoder);
    if (architecture.task() == Task::Translation) {
        model->decoder = builder.stack(AttentionKind::Decoder);
        model->output = builder.generator();
        model->generation = readGenerationConfig(folder, architecture.decoder.vocabularySize);
    } else {
        const auto& classifier = architecture.classifier;
        model->classifierHidden = builder.linear({classifier.hidden}, architecture.width, architecture.width);
        model->output = builder.linear({classifier.output}, architecture.width, std::ssize(classifier.labels));
    }
    for (const auto& name : architecture.ignoredTensors)
        reader.ignore(name);
    reader.requireAllUsed();
    model->parameterCount = reader.parameterCount();
    packForCpu(*model);
    return model;
}

HeadMask silentHeads(const Model& model) {
    HeadMask mask;
    for (const auto* stack : {&model.encoder, &model.decoder}) {
        for (const auto& block : stack->blocks) {
            addSilentHeads(block.selfAttention, mask);
            if (block.crossAttention)
                addSilentHeads(*block.crossAttention, mask);
        }
    }
    return mask;
}

} // namespace headscope
