#pragma once

#include "engine/hub/checkpoint.h"
#include "engine/model/layers.h"
#include "engine/model/search/generationconfig.h"
#include "engine/text/tokenizer.h"

namespace headscope {

struct Attention {
    LayerId id;
    /// Those that the checkpoint holds, in the order of their features. There may be none.
    std::vector<HeadId> heads;
    std::int64_t queryWidth = 0;
    std::int64_t keyWidth = 0;
    /// As AttentionInputs takes them.
    double scale = 1;
    std::optional<double> softCap;
    Tensor keyValueOfHead;
    Tensor biasRowOfHead;
    bool hasEqualGroups = true;
    bool isLocal = false;
    /// Query, key and value side by side; in cross-attention, only the query.
    Linear input;
    /// Cross-attention's key and value, from the encoder's output.
    Linear source;
    Linear output;
    Norm norm;
    Norm outputNorm;
    Norm queryNorm;
    Norm keyNorm;
};

struct FeedForward {
    Linear input;
    std::optional<Linear> gate;
    Linear output;
    Norm norm;
    Norm outputNorm;
};

struct Block {
    Attention selfAttention;
    std::optional<Attention> crossAttention;
    FeedForward feedForward;
};

/// Parts that a family lacks are undefined tensors.
struct Stack {
    Matrix tokens;
    Tensor positions;
    Tensor segments;
    Tensor positionBias; ///< As AttentionPlan takes it.
    Tensor distances;    ///< Normalised.
    Norm embeddingNorm;
    std::optional<Linear> embeddingProjection;
    std::vector<Block> blocks;
    Norm finalNorm;
};

/// What a tensor takes in the weight files of an export that leaves it as it is.
struct StoredSize {
    std::int64_t elements = 0;
    std::int64_t elementBytes = 0;
};

/// A checkpoint's weights on one device. Immutable, so jobs and threads share it.
struct Model {
    Checkpoint checkpoint;
    Architecture architecture;
    /// Finds the words at which a mask applies. Only a workspace's model has it.
    std::optional<Tokenizer> tokenizer;
    Precision precision = Precision::Fp32;
    /// Of the residual stream and of what is computed from it. Only a GPU keeps it in half precision.
    at::ScalarType streamType = at::kFloat;
    /// That in which Transformers would open the checkpoint.
    Precision ownPrecision = Precision::Fp32;
    /// Only with both stacks.
    GenerationConfig generation;
    Stack encoder;
    Stack decoder;
    std::optional<Linear> hidden;
    Norm hiddenNorm;
    /// To labels, to the vocabulary, or to an embedding.
    Linear output;
    /// Tied tensors count once.
    std::int64_t parameterCount = 0;
    /// The canonical names of the stored tensors that it was made of, tied copies included.
    std::set<std::string> tensorNames;
    /// By canonical name, of every tensor that an export holds.
    std::map<std::string, StoredSize> storedSizes;

    at::Device device() const { return output.weight.device(); }
    const Stack& stackOf(AttentionKind kind) const { return kind == AttentionKind::Encoder ? encoder : decoder; }
};

/// Whether the last layer can be computed for the first token alone.
bool canPoolEarly(const Architecture& architecture);

/// Throws InputError unless every tensor is there, has the configured shape, and is accounted for. Without a
/// precision it takes the device's default.
std::shared_ptr<Model> loadModel(
    const Checkpoint& checkpoint, const std::string& device, std::optional<Precision> precision,
    const Cancellation& cancellation = {}, const ProgressCallback& progress = [](const Progress&) {});

/// The same weights with a stream in fp32 and no products in int8, for work that their rounding would swamp.
std::shared_ptr<const Model> widened(const std::shared_ptr<const Model>& model);
/// Every projection in the stack's blocks.
std::vector<Linear*> linearsOf(Stack& stack);

/// Heads whose output weights are all zero, as a compatible export leaves them.
HeadMask silentHeads(const Model& model);

} // namespace headscope
