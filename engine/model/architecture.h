#pragma once

#include "engine/core/cut.h"
#include "engine/core/tasks/task.h"
#include "engine/io/config.h"
#include "engine/model/activation.h"

#include <map>

namespace headscope {

/// The last stores its weights less one.
enum class NormKind { Layer, RootMeanSquare, RootMeanSquareFromOne };
enum class NormPlacement { BeforeBranch, AfterResidual };
enum class Positions { Learned, Sinusoidal, FairseqSinusoidal, RelativeBuckets, Rotary };
/// The token, or tokens, whose final states stand for the whole input.
enum class Pooling { First, LastBeforePadding, LastEndOfSentence, Mean, Largest, SumOverRoot, MeanByPosition };

// Names below are those of modules, to which ".weight" and ".bias" are added. "{}" stands for the layer's index.
// An empty name means that the model has no such part.

struct AttentionNames {
    /// Holds the key's and the value's projection too, if they have no names.
    std::string query;
    std::string key;
    std::string value;
    std::string output;
    std::string norm;
    /// Normalises the branch's output before it joins the stream.
    std::string outputNorm;
    /// These normalise each head, or with `normsSpanHeads` all together.
    std::string queryNorm;
    std::string keyNorm;
};

struct FeedForwardNames {
    std::string input;
    /// In a gated feed-forward, the projection whose activation multiplies that of `input`. Under the same name as
    /// `input`, it is that module's first half.
    std::string gate;
    std::string output;
    std::string norm;
    std::string outputNorm;
};

/// An encoder or a decoder.
struct StackDescription {
    int layers = 0;
    int heads = 0;
    /// Set if groups of consecutive heads share their keys and values.
    std::optional<int> keyValueHeads;
    int headSize = 0;
    int feedForwardSize = 0;
    int vocabularySize = 0;
    /// A tied table may be stored under any of its names. The first one present is used.
    std::vector<std::string> tokenEmbedding;
    std::string positions;
    /// A table of what each head adds to its scores, by distance.
    std::string positionBias;
    /// A table of distances that each layer projects to queries and keys, and its norm.
    std::string distanceEmbedding;
    std::string distanceNorm;
    std::string segmentEmbedding;
    std::string embeddingNorm;
    std::string finalNorm;
    AttentionNames selfAttention;
    AttentionNames crossAttention;
    FeedForwardNames feedForward;
    /// The embedding's norm serves as the first attention's.
    bool lacksFirstNorm = false;
    /// Set if the embeddings have a width of their own, from which this projects them.
    std::optional<int> embeddingWidth;
    std::string embeddingProjection;
};

/// A layer of a sentence embedder that follows its pooling, in a folder of its own.
struct DenseModule {
    fs::path folder;
    int outputs = 0;
    bool hasBias = true;
    std::optional<Activation> activation;
};

/// From a final state to logits: an optional hidden layer, then a projection to labels or to the vocabulary.
struct OutputDescription {
    std::string hidden;
    Activation activation = Activation::Tanh;
    std::string norm;
    /// Candidates, as for a token embedding.
    std::vector<std::string> projection;
    /// Candidates, as whole tensors' names.
    std::vector<std::string> bias;
    /// Then it counts as zero where the file lacks it.
    bool biasIsOptional = false;
    double inputScale = 1;
    /// If set, logits are squashed to this size.
    std::optional<double> softCap;
    /// Several give their states side by side.
    std::vector<Pooling> poolings{Pooling::First};
    /// The padding or the end of sentence by which it pools.
    std::int64_t poolingToken = -1;
    bool isSaidToBeTied = false;
    /// Unset: the model's width.
    std::optional<int> hiddenWidth;
    /// An embedder has these in place of the hidden layer and the projection.
    std::vector<DenseModule> denseModules;
    /// A score that its config wants between 0 and 1.
    bool endsInSigmoid = false;

    bool poolsBy(Pooling pooling) const { return poolings == std::vector{pooling}; }
};

struct Biases {
    bool queryKeyValue = true;
    bool attentionOutput = true;
    bool feedForward = true;
    bool layerNorms = true;
    bool hiddenOutput = true;

    static Biases none() { return {false, false, false, false, false}; }
};

/// With n frequencies, feature i of a head turns against feature i + n, by the position times frequency i. Features
/// from 2n on stay.
struct Rotary {
    std::vector<float> frequencies;
    double amplitude = 1;
    /// If there are any, they serve for all of a sentence of more than `shortLimit` tokens.
    std::vector<float> longFrequencies;
    std::int64_t shortLimit = 0;
};

/// Layers whose self-attention sees only nearby tokens.
struct LocalAttention {
    std::set<int> layers;
    /// The largest distance seen.
    int reach = 0;
    Rotary rotary;
};

/// All that the one Transformer needs to know of a checkpoint: its options and where its tensors are.
struct Architecture {
    /// config.json, as an adapter leaves it.
    Config config;
    /// It is not what the file says, because the weights show otherwise.
    bool isConfigCorrected = false;
    /// What the user should know of how the checkpoint is read.
    std::vector<std::string> notes;
    std::string family;
    Task task = classification();
    /// Transformers' class for this family and task.
    std::string className;
    std::vector<std::string> labels;
    /// Those with which the model was trained, for the user to choose from.
    std::vector<std::string> taskPrefixes;
    int width = 0;
    int maxTokens = 0;
    /// An embedder's own settings: where it cuts its inputs, what it puts before them, and their case.
    std::optional<int> usualTokens;
    std::string usualPrefix;
    std::string queryPrefix;
    std::string passagePrefix;
    bool lowersCase = false;
    bool poolsPrefix = true;
    int segmentCount = 0;
    Activation activation = Activation::Gelu;
    NormKind norm = NormKind::Layer;
    NormPlacement normPlacement = NormPlacement::AfterResidual;
    double normEpsilon = 1e-12;
    Biases biases;
    /// Unset: one over the root of the head size.
    std::optional<double> attentionScale;
    bool dividesAttentionByDepth = false;
    /// If set, scaled scores are squashed to this size.
    std::optional<double> attentionSoftCap;
    /// A fused projection has query, key and value of each head in turn.
    bool interleavesHeads = false;
    bool normsSpanHeads = false;
    /// The feed-forward reads the stream from before the attention.
    bool hasParallelBranches = false;
    /// Its feed-forward layers' results outgrow fp16, so their last products stay in fp32, as in Transformers.
    bool overflowsFp16 = false;
    double embeddingScale = 1;

    Positions positions = Positions::Learned;
    /// The first token's row in the position table.
    int positionOffset = 0;
    /// Set if this token takes the row before the offset, and does not count as a position.
    std::optional<std::int64_t> positionlessToken;
    int relativeBuckets = 0;
    int relativeMaxDistance = 0;
    Rotary rotary;
    LocalAttention local;

    /// Either may have no layers.
    StackDescription encoder;
    StackDescription decoder;
    OutputDescription output;
    /// Their rows and columns are missing from the stored tensors.
    std::set<HeadId> removedHeads;
    /// The feed-forwards that have fewer units than their stack says.
    std::map<LayerId, int> narrowedLayers;
    /// As in Cut. No checkpoint has any, since an export leaves them out.
    std::set<LayerId> bypassedLayers;

    /// A checkpoint saved without its task's head leaves this off its names.
    std::string namePrefix;
    /// What the names may begin with before that, where this model is a part of a larger one.
    std::vector<std::string> outerPrefixes;
    /// Matrices whose names begin with this are stored as [inputs, outputs].
    std::string transposedPrefix;
    /// Parts of the names of tensors that a file may hold and that play no part. Any other unused one is an error.
    std::vector<std::string> ignoredTensors;

    bool hasBothStacks() const { return encoder.layers > 0 && decoder.layers > 0; }
    /// The kind of self-attention in the stack that reads the input text.
    AttentionKind inputKind() const { return encoder.layers > 0 ? AttentionKind::Encoder : AttentionKind::Decoder; }
    const StackDescription& stackOf(AttentionKind kind) const {
        return kind == AttentionKind::Encoder ? encoder : decoder;
    }
    const StackDescription& inputStack() const { return stackOf(inputKind()); }
    const StackDescription& outputStack() const { return decoder.layers > 0 ? decoder : encoder; }
    /// The number of logits, or an embedding's width.
    int outputCount() const;
    /// No fused kernel computes its scores, so a backward pass holds them all.
    bool needsPlainAttention() const { return attentionSoftCap || !encoder.distanceEmbedding.empty(); }
    /// Throws InputError if taking heads out of the tensors would change what the others do.
    void requireSeparableHeads() const;
    HeadLayout headLayout() const;
    LayerWidths widths() const;
    int unitsOf(LayerId layer) const;
    /// Without the cut's units and layers. Its heads stay, for gates to close.
    Architecture narrowedBy(const Cut& cut) const;
    AttentionNames attentionNames(LayerId layer) const;
    /// What the canonical names of all that layer's tensors begin with.
    std::string prefixOf(LayerId layer) const;
    bool isTransposed(const std::string& name) const;
    /// Equal for all spellings of one tensor's name.
    std::string canonicalName(const std::string& name) const;
};

std::string nameInLayer(const std::string& pattern, int layer);

} // namespace headscope
