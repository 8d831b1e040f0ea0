#include "engine/model/families/families.h"

#include <cmath>

namespace headscope {
namespace {

AttentionNames attentionNames(const std::string& module) {
    return {module + ".q_proj", module + ".k_proj", module + ".v_proj", module + ".out_proj", module + "_layer_norm"};
}

StackDescription describeStack(const Config& config, const std::string& stack, int width) {
    const auto layer = "model." + stack + ".layers.{}.";
    return {
        .layers = config[stack + "_layers"].size(12),
        .heads = config[stack + "_attention_heads"].size(16),
        .headSize = headSizeOf(width, config[stack + "_attention_heads"], 16),
        .feedForwardSize = config[stack + "_ffn_dim"].size(4096),
        .vocabularySize = config["vocab_size"].size(58101),
        .tokenEmbedding = {"model." + stack + ".embed_tokens"},
        .positions = "model." + stack + ".embed_positions",
        .selfAttention = attentionNames(layer + "self_attn"),
        .feedForward = {layer + "fc1", "", layer + "fc2", layer + "final_layer_norm"},
    };
}

} // namespace

Architecture describeMarian(const Config& config) {
    Architecture marian;
    marian.width = config["d_model"].size(1024);
    marian.maxTokens = config["max_position_embeddings"].size(1024);
    marian.activation = readActivation(config["activation_function"], "gelu");
    marian.normEpsilon = 1e-5;
    marian.positions = Positions::Sinusoidal;
    if (config["scale_embedding"].flag(false))
        marian.embeddingScale = std::sqrt(marian.width);

    marian.encoder = describeStack(config, "encoder", marian.width);
    marian.decoder = describeStack(config, "decoder", marian.width);
    marian.decoder.crossAttention = attentionNames("model.decoder.layers.{}.encoder_attn");
    if (config["share_encoder_decoder_embeddings"].flag(true)) {
        for (auto* names : {&marian.encoder.tokenEmbedding, &marian.decoder.tokenEmbedding})
            names->insert(names->end(),
                          {"model.shared", "model.encoder.embed_tokens", "model.decoder.embed_tokens", "lm_head"});
    } else {
        marian.decoder.vocabularySize = config["decoder_vocab_size"].size(marian.encoder.vocabularySize);
        marian.decoder.tokenEmbedding.emplace_back("lm_head");
    }

    marian.generator.projection = marian.decoder.tokenEmbedding;
    marian.generator.projection.insert(marian.generator.projection.begin(), "lm_head");
    marian.generator.bias = "final_logits_bias";
    return marian;
}

} // namespace headscope
