#include "engine/model/families/families.h"

namespace headscope {

Architecture describeDistilBert(const Config& config) {
    Architecture distilBert;
    distilBert.width = config["dim"].size(768);
    distilBert.maxTokens = config["max_position_embeddings"].size(512);
    distilBert.activation = readActivation(config["activation"], "gelu");

    const std::string layer = "distilbert.transformer.layer.{}.";
    distilBert.encoder = {
        .layers = config["n_layers"].size(6),
        .heads = config["n_heads"].size(12),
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
    distilBert.classifier = {"pre_classifier", Activation::Relu, "classifier", readLabels(config)};
    distilBert.ignoredTensors = {"distilbert.embeddings.position_ids"};
    return distilBert;
}

} // namespace headscope
