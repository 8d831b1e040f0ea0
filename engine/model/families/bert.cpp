#include "engine/model/families/families.h"

namespace headscope {

Architecture describeBert(const Config& config) {
    if (config["position_embedding_type"].text("absolute") != "absolute")
        config["position_embedding_type"].reject("is not supported; BERT needs absolute positions");
    if (config["is_decoder"].flag(false))
        config["is_decoder"].reject("is not supported; BERT must be an encoder");

    Architecture bert;
    bert.width = config["hidden_size"].size(768);
    bert.maxTokens = config["max_position_embeddings"].size(512);
    bert.segmentCount = config["type_vocab_size"].size(2);
    bert.activation = readActivation(config["hidden_act"], "gelu");
    bert.normEpsilon = config["layer_norm_eps"].number(1e-12);

    const std::string layer = "bert.encoder.layer.{}.";
    bert.encoder = {
        .layers = config["num_hidden_layers"].size(12),
        .heads = config["num_attention_heads"].size(12),
        .headSize = headSizeOf(bert.width, config["num_attention_heads"], 12),
        .feedForwardSize = config["intermediate_size"].size(3072),
        .vocabularySize = config["vocab_size"].size(30522),
        .tokenEmbedding = {"bert.embeddings.word_embeddings"},
        .positions = "bert.embeddings.position_embeddings",
        .segmentEmbedding = "bert.embeddings.token_type_embeddings",
        .embeddingNorm = "bert.embeddings.LayerNorm",
        .selfAttention = {layer + "attention.self.query", layer + "attention.self.key", layer + "attention.self.value",
                          layer + "attention.output.dense", layer + "attention.output.LayerNorm"},
        .feedForward = {layer + "intermediate.dense", "", layer + "output.dense", layer + "output.LayerNorm"},
    };
    bert.classifier = {"bert.pooler.dense", Activation::Tanh, "classifier", readLabels(config)};
    bert.ignoredTensors = {"bert.embeddings.position_ids", "bert.embeddings.token_type_ids"};
    return bert;
}

} // namespace headscope
