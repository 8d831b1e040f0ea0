#pragma once

#include "engine/core/evaluation.h"
#include "engine/io/config.h"

#include <map>

namespace headscope {

enum class Activation { Relu, Gelu, GeluTanh, Silu, Tanh };
enum class NormKind { Layer, RootMeanSquare };
enum class NormPlacement { BeforeBranch, AfterResidual };
enum class Positions { Learned, Sinusoidal, RelativeBuckets };

// Names below are those of modules, to which ".weight" and ".bias" are added. "{}" stands for the layer's index.
// An empty name means that the model has no such part.

struct AttentionNames {
    std::string query;
    std::string key;
    std::string value;
    std::string output;
    std::string norm;
};

struct FeedForwardNames {
    std::string input;
    /// In a gated feed-forward, the projection whose activation multiplies that of `input`.
    std::string gate;
    std::string output;
    std::string norm;
};

/// An encoder or a decoder.
struct StackDescription {
    int layers = 0;
    int heads = 0;
    int headSize = 0;
    int feedForwardSize = 0;
    int vocabularySize = 0;
    /// A tied table may be stored under any of its names. The first one present is used.
    std::vector<std::string> tokenEmbedding;
    /// The position embedding, or for relative positions the stack's bias table.
    std::string positions;
    std::string segmentEmbedding;
    std::string embeddingNorm;
    std::string finalNorm;
    AttentionNames selfAttention;
    AttentionNames crossAttention;
    FeedForwardNames feedForward;
};

/// Reads the first token's final state.
struct ClassifierDescription {
    std::string hidden;
    Activation activation = Activation::Tanh;
    std::string output;
    std::vector<std::string> labels;
};

struct GeneratorDescription {
    /// Candidates, as for a token embedding.
    std::vector<std::string> projection;
    /// A whole tensor's name. It counts as zero where the file lacks it.
    std::string bias;
    double inputScale = 1;
};

/// All that the one Transformer needs to know of a checkpoint: its options and where its tensors are.
struct Architecture {
    std::string family;
    int width = 0;
    int maxTokens = 0;
    int segmentCount = 0;
    Activation activation = Activation::Gelu;
    NormKind norm = NormKind::Layer;
    NormPlacement normPlacement = NormPlacement::AfterResidual;
    double normEpsilon = 1e-12;
    bool hasBiases = true;
    bool scalesAttention = true;
    double embeddingScale = 1;
    Positions positions = Positions::Learned;
    int relativeBuckets = 0;
    int relativeMaxDistance = 0;

    StackDescription encoder;
    StackDescription decoder; ///< No layers in a classifier.
    ClassifierDescription classifier;
    GeneratorDescription generator;
    /// Tensors that a file may hold and that play no part. Any other unused one is an error.
    std::vector<std::string> ignoredTensors;

    Task task() const { return decoder.layers > 0 ? Task::Translation : Task::Classification; }
    const StackDescription& stackOf(AttentionKind kind) const {
        return kind == AttentionKind::Encoder ? encoder : decoder;
    }
    HeadLayout headLayout() const;
    /// The stored name of the weight that mixes a layer's heads.
    std::string outputProjectionName(LayerId layer) const;
};

std::string nameInLayer(const std::string& pattern, int layer);

} // namespace headscope
