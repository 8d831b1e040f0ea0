// Decoders: GPT-2, and Llama and its descendants.

#include "engine/core/errors.h"
#include "engine/model/families/families.h"
#include "engine/model/families/options.h"

#include <cmath>

namespace headscope {
namespace {

/// What a config that leaves a key out means by it.
struct Defaults {
    int vocabularySize = 0;
    int maxTokens = 0;
    std::optional<int> keyValueHeads;
    std::optional<int> headSize;
    int width = 4096;
    int feedForwardSize = 22016;
    int layers = 32;
    int heads = 32;
    bool isTied = false;
};

Architecture describeRotaryDecoder(const Config& config, Task task, const Defaults& defaults) {
    Architecture model{.namePrefix = "model."};
    model.width = config["hidden_size"].size(defaults.width);
    model.maxTokens = config["max_position_embeddings"].size(defaults.maxTokens);
    model.activation = readActivation(config["hidden_act"], "silu");
    model.norm = NormKind::RootMeanSquare;
    model.normPlacement = NormPlacement::BeforeBranch;
    model.normEpsilon = config["rms_norm_eps"].number(1e-6);
    model.positions = Positions::Rotary;
    model.biases = Biases::none();
    model.biases.queryKeyValue = model.biases.attentionOutput = config["attention_bias"].flag(false);

    const int heads = readCount(config["num_attention_heads"], defaults.heads);
    const int keyValueHeads = config["num_key_value_heads"].size(defaults.keyValueHeads.value_or(heads));
    if (heads % keyValueHeads != 0)
        config["num_key_value_heads"].reject(concat("should divide the number of heads, ", heads));
    const std::string layer = "model.layers.{}.";
    model.decoder = {
        .layers = readCount(config["num_hidden_layers"], defaults.layers),
        .heads = heads,
        .keyValueHeads = keyValueHeads < heads ? std::optional(keyValueHeads) : std::nullopt,
        .headSize = config["head_dim"] || defaults.headSize
                        ? config["head_dim"].size(defaults.headSize)
                        : headSizeOf(model.width, config["num_attention_heads"], heads),
        .feedForwardSize = config["intermediate_size"].size(defaults.feedForwardSize),
        .vocabularySize = config["vocab_size"].size(defaults.vocabularySize),
        .tokenEmbedding = {"model.embed_tokens"},
        .finalNorm = "model.norm",
        .selfAttention = {layer + "self_attn.q_proj", layer + "self_attn.k_proj", layer + "self_attn.v_proj",
                          layer + "self_attn.o_proj", layer + "input_layernorm"},
        .feedForward = {layer + "mlp.up_proj", layer + "mlp.gate_proj", layer + "mlp.down_proj",
                        layer + "post_attention_layernorm"},
    };
    model.ignoredTensors = {"rotary_emb.inv_freq"};
    addDecoderOutput(model, config, task, defaults.isTied);
    return model;
}

void addCommonRotary(Architecture& model, const Config& config) {
    const auto scaling = config["rope_scaling"];
    model.rotary = model.local.rotary =
        readRotary(config, {scaling ? Config() : config["rope_parameters"], scaling, config["rope_theta"].number(1e4)},
                   model.decoder.headSize, model.maxTokens);
}

void addHeadNorms(Architecture& model) {
    model.decoder.selfAttention.queryNorm = "model.layers.{}.self_attn.q_norm";
    model.decoder.selfAttention.keyNorm = "model.layers.{}.self_attn.k_norm";
}

Architecture describeQwen(const Config& config, Task task, std::optional<int> headSize) {
    auto qwen = describeRotaryDecoder(config, task, {151936, 32768, 32, headSize});
    addCommonRotary(qwen, config);
    if (config["use_sliding_window"].flag(false)) {
        const auto first = config["max_window_layers"].integer(28);
        qwen.local.layers = readLocalLayers(config, qwen.decoder.layers, [first](int index) { return index >= first; });
        qwen.local.reach = config["sliding_window"].size(4096) - 1;
    }
    return qwen;
}

} // namespace

Architecture describeGpt2(const Config& config, Task task) {
    if (config["add_cross_attention"].flag(false))
        config["add_cross_attention"].reject("is not supported; GPT-2 must stand alone");

    Architecture gpt2{.namePrefix = "transformer.", .transposedPrefix = "transformer.h."};
    gpt2.width = config["n_embd"].size(768);
    gpt2.maxTokens = config["n_positions"].size(1024);
    gpt2.activation = readActivation(config["activation_function"], "gelu_new");
    gpt2.normPlacement = NormPlacement::BeforeBranch;
    gpt2.normEpsilon = config["layer_norm_epsilon"].number(1e-5);
    if (!config["scale_attn_weights"].flag(true))
        gpt2.attentionScale = 1;
    gpt2.dividesAttentionByDepth = config["scale_attn_by_inverse_layer_idx"].flag(false);

    const std::string layer = "transformer.h.{}.";
    gpt2.decoder = {
        .layers = readCount(config["n_layer"], 12),
        .heads = readCount(config["n_head"], 12),
        .headSize = headSizeOf(gpt2.width, config["n_head"], 12),
        .feedForwardSize = config["n_inner"].size(4 * std::min(gpt2.width, 1 << 28)),
        .vocabularySize = config["vocab_size"].size(50257),
        .tokenEmbedding = {"transformer.wte"},
        .positions = "transformer.wpe",
        .finalNorm = "transformer.ln_f",
        .selfAttention = {layer + "attn.c_attn", "", "", layer + "attn.c_proj", layer + "ln_1"},
        .feedForward = {layer + "mlp.c_fc", "", layer + "mlp.c_proj", layer + "ln_2"},
    };
    gpt2.ignoredTensors = {".attn.bias", ".attn.masked_bias"};
    addDecoderOutput(gpt2, config, task, true);
    return gpt2;
}

Architecture describeLlama(const Config& config, Task task) {
    auto llama =
        describeRotaryDecoder(config, task, {.vocabularySize = 32000, .maxTokens = 2048, .feedForwardSize = 11008});
    llama.biases.feedForward = config["mlp_bias"].flag(false);
    addCommonRotary(llama, config);
    return llama;
}

Architecture describeQwen2(const Config& config, Task task) {
    auto qwen = describeQwen(config, task, std::nullopt);
    qwen.biases.queryKeyValue = true;
    qwen.biases.attentionOutput = false;
    return qwen;
}

Architecture describeQwen3(const Config& config, Task task) {
    auto qwen = describeQwen(config, task, 128);
    addHeadNorms(qwen);
    return qwen;
}

Architecture describeGemma3(const Config& config, Task task) {
    if (config["use_bidirectional_attention"].flag(false))
        config["use_bidirectional_attention"].reject("is not supported; Gemma must be a causal model");

    auto gemma = describeRotaryDecoder(config, task, {262208, 131072, 4, 256, 2304, 9216, 26, 8, true});
    gemma.activation = readActivation(config["hidden_activation"], "gelu_pytorch_tanh");
    gemma.norm = NormKind::RootMeanSquareFromOne;
    gemma.embeddingScale = std::sqrt(gemma.width);
    gemma.attentionScale = 1 / std::sqrt(config["query_pre_attn_scalar"].number(256));
    if (task->classifies)
        gemma.output.poolingToken = config["pad_token_id"].integer(0);
    else if (config["final_logit_softcapping"])
        gemma.output.softCap = config["final_logit_softcapping"].number();
    addHeadNorms(gemma);
    auto& decoder = gemma.decoder;
    decoder.selfAttention.outputNorm = "model.layers.{}.post_attention_layernorm";
    decoder.feedForward.norm = "model.layers.{}.pre_feedforward_layernorm";
    decoder.feedForward.outputNorm = "model.layers.{}.post_feedforward_layernorm";

    const auto parameters = config["rope_parameters"];
    const int period = config["sliding_window_pattern"].size(6);
    gemma.rotary =
        readRotary(config, {parameters["full_attention"], config["rope_scaling"], config["rope_theta"].number(1e6)},
                   decoder.headSize, gemma.maxTokens);
    gemma.local = {readLocalLayers(config, decoder.layers, [period](int index) { return (index + 1) % period != 0; }),
                   config["sliding_window"].size(4096) - 1,
                   readRotary(config, {parameters["sliding_attention"], {}, config["rope_local_base_freq"].number(1e4)},
                              decoder.headSize, gemma.maxTokens)};
    return gemma;
}

} // namespace headscope
