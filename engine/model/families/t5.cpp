#include "engine/model/families/families.h"
#include "engine/model/families/options.h"

#include <cmath>

namespace headscope {
namespace {

// Relative positions set no limit, but attention's memory grows with the square of the length.
constexpr int longestInput = 2048;

AttentionNames attentionNames(const std::string& sublayer, const std::string& module) {
    const auto prefix = sublayer + module;
    return {prefix + ".q", prefix + ".k", prefix + ".v", prefix + ".o", sublayer + "layer_norm"};
}

StackDescription describeStack(const Config& config, const std::string& stack, bool isGated) {
    const auto feedForward = stack + ".block.{}.layer." + (stack == "decoder" ? "2." : "1.");
    const auto dense = feedForward + "DenseReluDense.";
    return {
        .layers = readCount(config["num_layers"], 6),
        .heads = readCount(config["num_heads"], 8),
        .headSize = config["d_kv"].size(64),
        .feedForwardSize = config["d_ff"].size(2048),
        .vocabularySize = config["vocab_size"].size(32128),
        .tokenEmbedding = {stack + ".embed_tokens", "shared", "encoder.embed_tokens", "decoder.embed_tokens",
                           "lm_head"},
        .positionBias = stack + ".block.0.layer.0.SelfAttention.relative_attention_bias",
        .finalNorm = stack + ".final_layer_norm",
        .selfAttention = attentionNames(stack + ".block.{}.layer.0.", "SelfAttention"),
        .feedForward = {dense + (isGated ? "wi_1" : "wi"), isGated ? dense + "wi_0" : "", dense + "wo",
                        feedForward + "layer_norm"},
    };
}

} // namespace

Architecture describeT5(const Config& config, Task) {
    const auto projection = config["feed_forward_proj"].text("relu");
    const bool isGated = projection.starts_with("gated-");
    const auto activation =
        activationNamed(projection == "gated-gelu" ? "gelu_new" : projection.substr(projection.find('-') + 1));
    if (!activation)
        config["feed_forward_proj"].reject("is not a supported feed-forward");

    Architecture t5;
    t5.width = config["d_model"].size(512);
    t5.maxTokens = longestInput;
    t5.activation = config["dense_act_fn"] ? readActivation(config["dense_act_fn"], "") : *activation;
    t5.norm = NormKind::RootMeanSquare;
    t5.normPlacement = NormPlacement::BeforeBranch;
    t5.normEpsilon = config["layer_norm_epsilon"].number(1e-6);
    t5.biases = Biases::none();
    t5.attentionScale = 1;
    t5.overflowsFp16 = true;
    t5.positions = Positions::RelativeBuckets;
    t5.relativeBuckets = config["relative_attention_num_buckets"].size(32);
    t5.relativeMaxDistance = config["relative_attention_max_distance"].size(128);

    t5.encoder = describeStack(config, "encoder", isGated);
    t5.decoder = describeStack(config, "decoder", isGated);
    t5.decoder.layers = readCount(config["num_decoder_layers"], t5.encoder.layers);
    t5.decoder.crossAttention = attentionNames("decoder.block.{}.layer.1.", "EncDecAttention");

    // Transformers 5 always writes the tie flag as true, so only the tensors tell whether lm_head is its own.
    t5.output.projection = {"lm_head", "shared", "decoder.embed_tokens", "encoder.embed_tokens"};
    if (config["scale_decoder_outputs"].flag(config["tie_word_embeddings"].flag(true)))
        t5.output.inputScale = 1 / std::sqrt(t5.width);
    t5.ignoredTensors = {"decoder.block.0.layer.1.EncDecAttention.relative_attention_bias.weight"};
    const auto tasks = config["task_specific_params"];
    for (const auto& task : tasks.keys())
        if (auto prefix = tasks[task]["prefix"].text(""); !prefix.empty())
            t5.taskPrefixes.push_back(std::move(prefix));
    return t5;
}

} // namespace headscope
