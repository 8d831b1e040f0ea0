// Encoder-decoders in fairseq's layout: BART, Marian, M2M100 and NLLB.

#include "engine/model/families/families.h"
#include "engine/model/families/options.h"

#include <cmath>

namespace headscope {
namespace {

struct BartDefaults {
    int vocabularySize;
    const char* activation;
    bool scalesEmbedding;
};

AttentionNames attentionNames(const std::string& module) {
    return {module + ".q_proj", module + ".k_proj", module + ".v_proj", module + ".out_proj", module + "_layer_norm"};
}

StackDescription describeStack(const Config& config, const std::string& stack, int width, int vocabularySize) {
    const auto layer = "model." + stack + ".layers.{}.";
    return {
        .layers = readCount(config[stack + "_layers"], 12),
        .heads = readCount(config[stack + "_attention_heads"], 16),
        .headSize = headSizeOf(width, config[stack + "_attention_heads"], 16),
        .feedForwardSize = config[stack + "_ffn_dim"].size(4096),
        .vocabularySize = vocabularySize,
        .tokenEmbedding = {"model." + stack + ".embed_tokens", "model.shared", "model.encoder.embed_tokens",
                           "model.decoder.embed_tokens"},
        .positions = "model." + stack + ".embed_positions",
        .selfAttention = attentionNames(layer + "self_attn"),
        .feedForward = {layer + "fc1", "", layer + "fc2", layer + "final_layer_norm"},
    };
}

Architecture describeStacks(const Config& config, const BartDefaults& defaults) {
    Architecture model{.namePrefix = "model."};
    model.width = config["d_model"].size(1024);
    model.maxTokens = config["max_position_embeddings"].size(1024);
    model.activation = readActivation(config["activation_function"], defaults.activation);
    model.normEpsilon = 1e-5;
    if (config["scale_embedding"].flag(defaults.scalesEmbedding))
        model.embeddingScale = std::sqrt(model.width);
    const int vocabularySize = config["vocab_size"].size(defaults.vocabularySize);
    model.encoder = describeStack(config, "encoder", model.width, vocabularySize);
    model.decoder = describeStack(config, "decoder", model.width, vocabularySize);
    model.decoder.crossAttention = attentionNames("model.decoder.layers.{}.encoder_attn");
    model.ignoredTensors = {"coder.version", "embed_positions._float_tensor", "embed_positions.weights"};
    return model;
}

void addGenerator(Architecture& model, const Config& config, bool sharesEmbeddings) {
    model.output = {.projection = {"lm_head"}, .bias = {"final_logits_bias"}, .biasIsOptional = true};
    tieOutput(model, config, true);
    if (sharesEmbeddings && model.output.projection.size() > 1)
        model.encoder.tokenEmbedding.emplace_back("lm_head");
}

} // namespace

Architecture describeBart(const Config& config, Task task) {
    auto bart = describeStacks(config, {50265, "gelu", false});
    bart.positionOffset = 2;
    bart.encoder.embeddingNorm = "model.encoder.layernorm_embedding";
    bart.decoder.embeddingNorm = "model.decoder.layernorm_embedding";
    if (task->decodes) {
        addGenerator(bart, config, true);
        return bart;
    }
    bart.output = labelOutput("classification_head.dense", Activation::Tanh, "classification_head.out_proj");
    bart.output.poolings = {Pooling::LastEndOfSentence};
    bart.output.poolingToken = config["eos_token_id"].integer(2);
    bart.ignoredTensors.insert(bart.ignoredTensors.end(), {"lm_head.", "final_logits_bias"});
    return bart;
}

Architecture describeMarian(const Config& config, Task) {
    auto marian = describeStacks(config, {58101, "gelu", false});
    marian.positions = Positions::Sinusoidal;
    const bool sharesEmbeddings = config["share_encoder_decoder_embeddings"].flag(true);
    if (!sharesEmbeddings) {
        marian.encoder.tokenEmbedding.resize(1);
        marian.decoder.tokenEmbedding.resize(1);
        marian.decoder.vocabularySize = config["decoder_vocab_size"].size(marian.encoder.vocabularySize);
    }
    addGenerator(marian, config, sharesEmbeddings);
    return marian;
}

Architecture describeM2m100(const Config& config, Task) {
    auto m2m = describeStacks(config, {128112, "relu", true});
    m2m.normPlacement = NormPlacement::BeforeBranch;
    m2m.positions = Positions::FairseqSinusoidal;
    const auto padding = config["pad_token_id"].integer(1);
    if (padding < 0 || padding >= m2m.encoder.vocabularySize)
        config["pad_token_id"].reject("is outside the vocabulary");
    m2m.positionlessToken = padding;
    m2m.positionOffset = static_cast<int>(padding) + 1;
    m2m.encoder.finalNorm = "model.encoder.layer_norm";
    m2m.decoder.finalNorm = "model.decoder.layer_norm";
    addGenerator(m2m, config, true);
    m2m.output.bias.clear();
    return m2m;
}

} // namespace headscope
