// Encoders: BERT and its descendants.

#include "engine/core/strings.h"
#include "engine/model/families/families.h"
#include "engine/model/families/options.h"

#include <algorithm>
#include <cmath>

namespace headscope {
namespace {

/// What a config that leaves a key out means by it.
struct EncoderSizes {
    int width = 768;
    int layers = 12;
    int heads = 12;
    int feedForwardSize = 3072;
};

/// All but the output.
Architecture describeBertEncoder(const Config& config, const std::string& prefix, int usualVocabulary,
                                 const EncoderSizes& usual = {}) {
    if (config["position_embedding_type"].text("absolute") != "absolute")
        config["position_embedding_type"].reject("is not supported; this family needs absolute positions");
    if (config["is_decoder"].flag(false))
        config["is_decoder"].reject("is not supported; this family must be an encoder");

    Architecture bert{.namePrefix = prefix};
    bert.width = config["hidden_size"].size(usual.width);
    bert.maxTokens = config["max_position_embeddings"].size(512);
    bert.segmentCount = config["type_vocab_size"].integer(2) == 0 ? 0 : config["type_vocab_size"].size(2);
    bert.activation = readActivation(config["hidden_act"], "gelu");
    bert.normEpsilon = config["layer_norm_eps"].number(1e-12);

    const auto layer = prefix + "encoder.layer.{}.";
    bert.encoder = {
        .layers = readCount(config["num_hidden_layers"], usual.layers),
        .heads = readCount(config["num_attention_heads"], usual.heads),
        .headSize = headSizeOf(bert.width, config["num_attention_heads"], usual.heads),
        .feedForwardSize = config["intermediate_size"].size(usual.feedForwardSize),
        .vocabularySize = config["vocab_size"].size(usualVocabulary),
        .tokenEmbedding = {prefix + "embeddings.word_embeddings"},
        .positions = prefix + "embeddings.position_embeddings",
        .segmentEmbedding = prefix + "embeddings.token_type_embeddings",
        .embeddingNorm = prefix + "embeddings.LayerNorm",
        .selfAttention = {layer + "attention.self.query", layer + "attention.self.key", layer + "attention.self.value",
                          layer + "attention.output.dense", layer + "attention.output.LayerNorm"},
        .feedForward = {layer + "intermediate.dense", "", layer + "output.dense", layer + "output.LayerNorm"},
    };
    bert.ignoredTensors = {"embeddings.position_ids", "embeddings.token_type_ids", "pooler.dense."};
    return bert;
}

Architecture asRoberta(Architecture roberta, const Config& config, Task task, std::int64_t padding) {
    // Positions count on from the padding id, so 514 rows hold 512 tokens.
    if (padding < 0 || padding + 1 >= roberta.maxTokens)
        config["pad_token_id"].reject("leaves no positions");
    roberta.positionlessToken = padding;
    roberta.positionOffset = static_cast<int>(padding) + 1;
    roberta.maxTokens -= roberta.positionOffset;
    roberta.ignoredTensors.emplace_back("lm_head.");
    if (addEncoderOutput(roberta, task, labelOutput("classifier.dense", Activation::Tanh, "classifier.out_proj")))
        return roberta;
    roberta.output = {"lm_head.dense",
                      Activation::Gelu,
                      "lm_head.layer_norm",
                      {"lm_head.decoder"},
                      {"lm_head.decoder.bias", "lm_head.bias"}};
    tieOutput(roberta, config, true);
    return roberta;
}

} // namespace

Architecture describeBert(const Config& config, Task task) {
    auto bert = describeBertEncoder(config, "bert.", 30522);
    bert.ignoredTensors.insert(bert.ignoredTensors.end(), {"cls.predictions.", "cls.seq_relationship."});
    if (addEncoderOutput(bert, task, labelOutput("bert.pooler.dense", Activation::Tanh, "classifier")))
        return bert;
    const std::string head = "cls.predictions.";
    bert.output = {head + "transform.dense",
                   bert.activation,
                   head + "transform.LayerNorm",
                   {head + "decoder"},
                   {head + "decoder.bias", head + "bias"}};
    tieOutput(bert, config, true);
    return bert;
}

Architecture describeRoberta(const Config& config, Task task) {
    return asRoberta(describeBertEncoder(config, "roberta.", 50265), config, task, config["pad_token_id"].integer(1));
}

Architecture describeMpnet(const Config& config, Task task) {
    auto mpnet = asRoberta(describeBertEncoder(config, "mpnet.", 30527), config, task, 1);
    const std::string layer = "mpnet.encoder.layer.{}.attention.";
    mpnet.encoder.selfAttention = {layer + "attn.q", layer + "attn.k", layer + "attn.v", layer + "attn.o",
                                   layer + "LayerNorm"};
    mpnet.encoder.segmentEmbedding.clear();
    mpnet.segmentCount = 0;
    mpnet.encoder.positionBias = "mpnet.encoder.relative_attention_bias";
    mpnet.relativeBuckets = 32;
    mpnet.relativeMaxDistance = 128;
    return mpnet;
}

Architecture describeElectra(const Config& config, Task task) {
    auto electra = describeBertEncoder(config, "electra.", 30522, {256, 12, 4, 1024});
    const int embeddingWidth = config["embedding_size"].size(128);
    electra.encoder.embeddingWidth = embeddingWidth;
    if (embeddingWidth != electra.width)
        electra.encoder.embeddingProjection = "electra.embeddings_project";
    // Old checkpoints have that projection even where it is not used.
    electra.ignoredTensors.insert(electra.ignoredTensors.end(),
                                  {"embeddings_project.", "_predictions.", "generator_lm_head."});
    if (addEncoderOutput(electra, task, labelOutput("classifier.dense", Activation::Gelu, "classifier.out_proj")))
        return electra;
    electra.output = labelOutput("generator_predictions.dense", Activation::Gelu, "generator_lm_head");
    electra.output.norm = "generator_predictions.LayerNorm";
    electra.output.hiddenWidth = embeddingWidth;
    tieOutput(electra, config, true);
    return electra;
}

Architecture describeDeberta(const Config& config, Task task) {
    auto deberta = describeBertEncoder(config, "deberta.", 128100, {1536, 24, 24, 6144});
    const auto require = [&config](const char* key, bool holds) {
        if (!holds)
            config[key].reject("is not as in DeBERTa-v3, the only version that is supported. Open a v3 model");
    };
    const auto terms = asciiLower(config["pos_att_type"] ? config["pos_att_type"].spelling() : "");
    require("pos_att_type", terms.find("c2p") != std::string::npos && terms.find("p2c") != std::string::npos);
    for (const char* key : {"relative_attention", "share_att_key"})
        require(key, config[key].flag(false));
    require("position_biased_input", !config["position_biased_input"].flag(true));
    for (const char* key : {"conv_kernel_size", "type_vocab_size"})
        require(key, config[key].integer(0) == 0);
    require("position_buckets", config["position_buckets"].integer(0) >= 4);

    auto& encoder = deberta.encoder;
    const std::string layer = "deberta.encoder.layer.{}.attention.";
    encoder.selfAttention = {layer + "self.query_proj", layer + "self.key_proj", layer + "self.value_proj",
                             layer + "output.dense", layer + "output.LayerNorm"};
    encoder.segmentEmbedding.clear();
    encoder.distanceEmbedding = "deberta.encoder.rel_embeddings";
    if (config["norm_rel_ebd"].text("").find("layer_norm") != std::string::npos)
        encoder.distanceNorm = "deberta.encoder.LayerNorm";
    deberta.segmentCount = 0;
    deberta.normEpsilon = config["layer_norm_eps"].number(1e-7);
    deberta.attentionScale = 1 / std::sqrt(3.0 * encoder.headSize);
    deberta.positions = Positions::RelativeBuckets;
    deberta.relativeBuckets = config["position_buckets"].size();
    deberta.relativeMaxDistance =
        config["max_relative_positions"].integer(-1) < 1 ? deberta.maxTokens : config["max_relative_positions"].size();
    require("max_relative_positions", deberta.relativeMaxDistance > deberta.relativeBuckets / 2 + 1);
    deberta.ignoredTensors.insert(deberta.ignoredTensors.end(),
                                  {"embeddings.position_embeddings", "_predictions.", "cls.predictions."});
    addEncoderOutput(deberta, task,
                     labelOutput("pooler.dense", readActivation(config["pooler_hidden_act"], "gelu"), "classifier"));
    return deberta;
}

Architecture describeDistilBert(const Config& config, Task task) {
    Architecture distilBert{.namePrefix = "distilbert."};
    distilBert.width = config["dim"].size(768);
    distilBert.maxTokens = config["max_position_embeddings"].size(512);
    distilBert.activation = readActivation(config["activation"], "gelu");

    const std::string layer = "distilbert.transformer.layer.{}.";
    distilBert.encoder = {
        .layers = readCount(config["n_layers"], 6),
        .heads = readCount(config["n_heads"], 12),
        .headSize = headSizeOf(distilBert.width, config["n_heads"], 12),
        .feedForwardSize = config["hidden_dim"].size(3072),
        .vocabularySize = config["vocab_size"].size(30522),
        .tokenEmbedding = {"distilbert.embeddings.word_embeddings"},
        // Stored even when sinusoidal.
        .positions = "distilbert.embeddings.position_embeddings",
        .embeddingNorm = "distilbert.embeddings.LayerNorm",
        .selfAttention = {layer + "attention.q_lin", layer + "attention.k_lin", layer + "attention.v_lin",
                          layer + "attention.out_lin", layer + "sa_layer_norm"},
        .feedForward = {layer + "ffn.lin1", "", layer + "ffn.lin2", layer + "output_layer_norm"},
    };
    distilBert.ignoredTensors = {"embeddings.position_ids", "vocab_"};
    if (addEncoderOutput(distilBert, task, labelOutput("pre_classifier", Activation::Relu, "classifier")))
        return distilBert;
    distilBert.output = {
        "vocab_transform", distilBert.activation, "vocab_layer_norm", {"vocab_projector"}, {"vocab_projector.bias"}};
    tieOutput(distilBert, config, true);
    return distilBert;
}

Architecture describeModernBert(const Config& config, Task task) {
    Architecture modern{.namePrefix = "model."};
    modern.width = config["hidden_size"].size(768);
    modern.maxTokens = config["max_position_embeddings"].size(8192);
    modern.activation = readActivation(config["hidden_activation"], "gelu");
    modern.normPlacement = NormPlacement::BeforeBranch;
    modern.normEpsilon = config["norm_eps"].number(1e-5);
    modern.biases = {config["attention_bias"].flag(false), config["attention_bias"].flag(false),
                     config["mlp_bias"].flag(false), config["norm_bias"].flag(false),
                     config["classifier_bias"].flag(false)};

    const std::string layer = "model.layers.{}.";
    modern.encoder = {
        .layers = readCount(config["num_hidden_layers"], 22),
        .heads = readCount(config["num_attention_heads"], 12),
        .headSize = headSizeOf(modern.width, config["num_attention_heads"], 12),
        .feedForwardSize = config["intermediate_size"].size(1152),
        .vocabularySize = config["vocab_size"].size(50368),
        .tokenEmbedding = {"model.embeddings.tok_embeddings"},
        .embeddingNorm = "model.embeddings.norm",
        .finalNorm = "model.final_norm",
        .selfAttention = {layer + "attn.Wqkv", "", "", layer + "attn.Wo", layer + "attn_norm"},
        .feedForward = {layer + "mlp.Wi", layer + "mlp.Wi", layer + "mlp.Wo", layer + "mlp_norm"},
        .lacksFirstNorm = true,
    };

    const auto rotary = [&](const char* layerType, double theta) {
        return readRotary(config, {config["rope_parameters"][layerType], config["rope_scaling"], theta},
                          modern.encoder.headSize, modern.maxTokens);
    };
    const int period = config["global_attn_every_n_layers"].size(3);
    modern.positions = Positions::Rotary;
    modern.rotary = rotary("full_attention", config["global_rope_theta"].number(160000));
    modern.local = {readLocalLayers(config, modern.encoder.layers, [period](int index) { return index % period != 0; }),
                    config["local_attention"].size(128) / 2,
                    rotary("sliding_attention", config["local_rope_theta"].number(10000))};

    if (task->embeds) {
        modern.ignoredTensors = {"decoder.", "head."};
        return modern;
    }
    modern.output = labelOutput("head.dense", readActivation(config["classifier_activation"], "gelu"),
                                task->fillsMasks ? "decoder" : "classifier");
    modern.output.norm = "head.norm";
    if (!task->fillsMasks) {
        const auto pooling = config["classifier_pooling"].text("cls");
        if (pooling != "cls" && pooling != "mean")
            config["classifier_pooling"].reject("should be cls or mean");
        modern.output.poolings = {pooling == "mean" && task->pools() ? Pooling::Mean : Pooling::First};
        modern.ignoredTensors = {"decoder."};
        return modern;
    }
    if (!config["decoder_bias"].flag(true))
        modern.output.bias.clear();
    tieOutput(modern, config, true);
    return modern;
}

} // namespace headscope
