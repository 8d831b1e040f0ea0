#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/listener.h"
#include "engine/model/generationconfig.h"
#include "engine/model/layers.h"

namespace headscope {

struct Attention {
    LayerId id;
    std::int64_t heads = 0;
    Linear fused;    ///< Query, key and value side by side.
    Linear query;    ///< A part of `fused`.
    Linear keyValue; ///< The rest of `fused`.
    Linear output;
    Norm norm;
};

struct FeedForward {
    Linear input;
    std::optional<Linear> gate;
    Linear output;
    Norm norm;
};

struct Block {
    Attention selfAttention;
    std::optional<Attention> crossAttention;
    FeedForward feedForward;
};

/// Parts that a family lacks are undefined tensors.
struct Stack {
    Tensor tokens;
    Tensor positions;
    Tensor segments;
    Tensor positionBias; ///< As AttentionPlan takes it.
    Norm embeddingNorm;
    std::vector<Block> blocks;
    Norm finalNorm;
};

/// A checkpoint's weights in fp32 on one device. Immutable, so jobs and threads share it.
struct Model {
    fs::path folder;
    Architecture architecture;
    GenerationConfig generation;
    Stack encoder;
    Stack decoder;
    Linear classifierHidden;
    /// To labels, or to the target vocabulary.
    Linear output;
    /// Tied tensors count once.
    std::int64_t parameterCount = 0;

    at::Device device() const { return encoder.tokens.device(); }
};

/// Throws InputError unless every tensor is there, has the configured shape, and is accounted for.
std::shared_ptr<const Model> loadModel(
    const fs::path& folder, const std::string& device, const Cancellation& cancellation = {},
    const ProgressCallback& progress = [](const Progress&) {});

/// Heads whose output weights are all zero, as a compatible export leaves them.
HeadMask silentHeads(const Model& model);

} // namespace headscope
