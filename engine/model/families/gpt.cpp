// Decoders: GPT-2, GPT-NeoX, and Llama and its descendants.

#include "engine/core/errors.h"
#include "engine/model/families/families.h"
#include "engine/model/families/options.h"

#include <algorithm>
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
    double normEpsilon = 1e-6;
};

Architecture describeRotaryDecoder(const Config& config, Task task, const Defaults& defaults) {
    Architecture model{.namePrefix = "model."};
    model.width = config["hidden_size"].size(defaults.width);
    model.maxTokens = config["max_position_embeddings"].size(defaults.maxTokens);
    model.activation = readActivation(config["hidden_act"], "silu");
    model.norm = NormKind::RootMeanSquare;
    model.normPlacement = NormPlacement::BeforeBranch;
    model.normEpsilon = config["rms_norm_eps"].number(defaults.normEpsilon);
    model.positions = Positions::Rotary;
    model.biases = Biases::none();
    model.biases.queryKeyValue = model.biases.attentionOutput = config["attention_bias"].flag(false);

    const int heads = readCount(config["num_attention_heads"], defaults.heads);
    // Null, unlike a missing key, means as many as the heads.
    const bool isStated = std::ranges::count(config.keys(), "num_key_value_heads") > 0;
    const int keyValueHeads =
        config["num_key_value_heads"].size(isStated ? heads : defaults.keyValueHeads.value_or(heads));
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

void addCommonRotary(Architecture& model, const Config& config, std::optional<double> turnedShare = {},
                     const char* thetaKey = "rope_theta") {
    const auto scaling = config["rope_scaling"];
    model.rotary = model.local.rotary = readRotary(
        config, {scaling ? Config() : config["rope_parameters"], scaling, config[thetaKey].number(1e4), turnedShare},
        model.decoder.headSize, model.maxTokens);
}

/// Null means none, although silence may mean the family's usual value.
std::optional<double> numberOrNone(const Config& config, const std::string& key, std::optional<double> usual) {
    if (config[key] && !(config[key].number() > 0))
        config[key].reject("should be a positive number");
    return config[key] ? config[key].number() : std::ranges::count(config.keys(), key) > 0 ? std::nullopt : usual;
}

void addWindowToEveryLayer(Architecture& model, const Config& config, std::optional<double> usual) {
    if (!numberOrNone(config, "sliding_window", usual))
        return;
    for (int layer = 0; layer < model.decoder.layers; ++layer)
        model.local.layers.insert(layer);
    model.local.reach = config["sliding_window"].size(4096) - 1;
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

void addOutputNorms(Architecture& model) {
    model.decoder.selfAttention.outputNorm = "model.layers.{}.post_attention_layernorm";
    model.decoder.feedForward.outputNorm = "model.layers.{}.post_feedforward_layernorm";
}

Architecture describeGemma(const Config& config, Task task, int vocabularySize, int maxTokens) {
    if (config["use_bidirectional_attention"].flag(false))
        config["use_bidirectional_attention"].reject("is not supported; Gemma must be a causal model");

    auto gemma = describeRotaryDecoder(config, task, {vocabularySize, maxTokens, 4, 256, 2304, 9216, 26, 8, true});
    gemma.activation = readActivation(config["hidden_activation"], "gelu_pytorch_tanh");
    gemma.norm = NormKind::RootMeanSquareFromOne;
    gemma.embeddingScale = std::sqrt(gemma.width);
    gemma.attentionScale = 1 / std::sqrt(config["query_pre_attn_scalar"].number(256));
    if (task->hasOwnLabels())
        gemma.output.poolingToken = config["pad_token_id"].integer(0);
    addOutputNorms(gemma);
    gemma.decoder.feedForward.norm = "model.layers.{}.pre_feedforward_layernorm";
    return gemma;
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

Architecture describeGptNeox(const Config& config, Task task) {
    Architecture neox{.namePrefix = "gpt_neox."};
    neox.width = config["hidden_size"].size(6144);
    neox.maxTokens = config["max_position_embeddings"].size(2048);
    neox.activation = readActivation(config["hidden_act"], "gelu");
    neox.normPlacement = NormPlacement::BeforeBranch;
    neox.normEpsilon = config["layer_norm_eps"].number(1e-5);
    neox.positions = Positions::Rotary;
    neox.biases.queryKeyValue = neox.biases.attentionOutput = config["attention_bias"].flag(true);
    neox.interleavesHeads = true;
    neox.hasParallelBranches = config["use_parallel_residual"].flag(true);

    const std::string layer = "gpt_neox.layers.{}.";
    neox.decoder = {
        .layers = readCount(config["num_hidden_layers"], 44),
        .heads = readCount(config["num_attention_heads"], 64),
        .headSize = headSizeOf(neox.width, config["num_attention_heads"], 64),
        .feedForwardSize = config["intermediate_size"].size(24576),
        .vocabularySize = config["vocab_size"].size(50432),
        .tokenEmbedding = {"gpt_neox.embed_in"},
        .finalNorm = "gpt_neox.final_layer_norm",
        .selfAttention = {layer + "attention.query_key_value", "", "", layer + "attention.dense",
                          layer + "input_layernorm"},
        .feedForward = {layer + "mlp.dense_h_to_4h", "", layer + "mlp.dense_4h_to_h",
                        layer + "post_attention_layernorm"},
    };
    neox.ignoredTensors = {".attention.bias", ".attention.masked_bias", "rotary_emb.inv_freq", "embed_out."};
    addCommonRotary(neox, config, config["rotary_pct"].number(0.25), "rotary_emb_base");
    addDecoderOutput(neox, config, task, false);
    if (task->predictsNextToken)
        neox.output.projection.insert(neox.output.projection.begin(), "embed_out");
    return neox;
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

Architecture describeMistral(const Config& config, Task task) {
    auto mistral = describeRotaryDecoder(
        config, task, {.vocabularySize = 32000, .maxTokens = 131072, .keyValueHeads = 8, .feedForwardSize = 14336});
    mistral.biases = Biases::none();
    if (config["layer_types"])
        config["layer_types"].reject("makes this a Ministral, which is not supported. Open a Mistral without it");
    addCommonRotary(mistral, config);
    addWindowToEveryLayer(mistral, config, 4096);
    return mistral;
}

Architecture describePhi3(const Config& config, Task task) {
    auto phi = describeRotaryDecoder(
        config, task,
        {.vocabularySize = 32064, .maxTokens = 4096, .width = 3072, .feedForwardSize = 8192, .normEpsilon = 1e-5});
    phi.biases = Biases::none();
    const std::string layer = "model.layers.{}.";
    phi.decoder.selfAttention = {layer + "self_attn.qkv_proj", "", "", layer + "self_attn.o_proj",
                                 layer + "input_layernorm"};
    phi.decoder.feedForward.input = phi.decoder.feedForward.gate = layer + "mlp.gate_up_proj";
    addCommonRotary(phi, config, 1);
    addWindowToEveryLayer(phi, config, std::nullopt);
    return phi;
}

Architecture describeOlmo2(const Config& config, Task task) {
    auto olmo = describeRotaryDecoder(
        config, task, {.vocabularySize = 50304, .maxTokens = 2048, .feedForwardSize = 11008, .normEpsilon = 1e-5});
    addCommonRotary(olmo, config);
    addHeadNorms(olmo);
    addOutputNorms(olmo);
    olmo.normsSpanHeads = true;
    olmo.decoder.selfAttention.norm = olmo.decoder.feedForward.norm = "";
    return olmo;
}

Architecture describeGemma2(const Config& config, Task task) {
    auto gemma = describeGemma(config, task, 256000, 8192);
    gemma.attentionSoftCap = numberOrNone(config, "attn_logit_softcapping", 50);
    if (task->predictsNextToken)
        gemma.output.softCap = numberOrNone(config, "final_logit_softcapping", 30);
    addCommonRotary(gemma, config);
    gemma.local.layers = readLocalLayers(config, gemma.decoder.layers, [](int index) { return index % 2 == 0; });
    gemma.local.reach = config["sliding_window"].size(4096) - 1;
    return gemma;
}

Architecture describeGemma3WithVision(const Config& config, Task task) {
    auto gemma = describeGemma3(config["text_config"], task);
    gemma.outerPrefixes = {"language_model.", "model.language_model."};
    gemma.ignoredTensors.insert(gemma.ignoredTensors.end(), {"vision_tower.", "multi_modal_projector."});
    // Transformers caps the logits only of a text model that stands alone.
    gemma.output.softCap.reset();
    gemma.notes.emplace_back("Only the text model is opened. An export keeps the vision tower as it is.");
    return gemma;
}

Architecture describeGemma3(const Config& config, Task task) {
    auto gemma = describeGemma(config, task, 262208, 131072);
    if (task->predictsNextToken)
        gemma.output.softCap = numberOrNone(config, "final_logit_softcapping", std::nullopt);
    addHeadNorms(gemma);
    const auto& decoder = gemma.decoder;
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
