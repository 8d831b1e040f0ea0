#include "engine/export/shapeconfig.h"

#include "engine/core/strings.h"
#include "engine/model/families/statableshapes.h"

#include <nlohmann/json.hpp>

namespace headscope {
namespace {

struct StackKeys {
    const char* layers = "num_hidden_layers";
    const char* units = "intermediate_size";
};

StackKeys keysOf(const Architecture& source, AttentionKind kind) {
    const bool isEncoder = kind == AttentionKind::Encoder;
    if (source.family == "distilbert")
        return {"n_layers", "hidden_dim"};
    if (source.family == "gpt2")
        return {"n_layer", "n_inner"};
    if (source.family == "t5")
        return {isEncoder ? "num_layers" : "num_decoder_layers", "d_ff"};
    if (source.hasBothStacks())
        return isEncoder ? StackKeys{"encoder_layers", "encoder_ffn_dim"}
                         : StackKeys{"decoder_layers", "decoder_ffn_dim"};
    return {};
}

nlohmann::ordered_json& textPartOf(nlohmann::ordered_json& config, const Architecture& source) {
    return source.outerPrefixes.empty() ? config : config["text_config"];
}

/// The same computation, in a class whose every reader takes the size of a head from the config.
void callMistral(nlohmann::ordered_json& config, const Architecture& source) {
    config["model_type"] = "mistral";
    config["architectures"] = {replaceAll(source.className, "Llama", "Mistral")};
    config["sliding_window"] = nullptr;
    config["max_position_embeddings"] = source.maxTokens;
}

} // namespace

void stateLayers(nlohmann::ordered_json& config, const Architecture& source, const ExportShape& shape) {
    if (shape.droppedLayers.empty())
        return;
    auto& text = textPartOf(config, source);
    const auto layout = shape.renumberedLayout();
    for (const auto kind : {AttentionKind::Encoder, AttentionKind::Decoder})
        if (source.stackOf(kind).layers > 0)
            text[keysOf(source, kind).layers] = layout.layerCount(kind);
    // Without this key, Transformers' generate() gives a T5's cache as many layers as its encoder has.
    if (source.family == "t5")
        text["decoder_layers"] = layout.layerCount(AttentionKind::Decoder);
    // Old files have this beside the family's own key, and Transformers takes it for that.
    if (text.contains("num_hidden_layers"))
        text["num_hidden_layers"] = layout.layerCount(source.inputKind());
    // Otherwise a layer's type would follow from its new number.
    const bool typesDiffer =
        !source.local.layers.empty() && std::ssize(source.local.layers) < source.inputStack().layers;
    if (!typesDiffer && !text.contains("layer_types"))
        return;
    auto& types = text["layer_types"] = nlohmann::ordered_json::array();
    for (const auto& [layer, width] : shape.widths)
        if (!shape.droppedLayers.contains(layer))
            types.push_back(source.local.layers.contains(layer.index) ? "sliding_attention" : "full_attention");
}

void stateSizes(nlohmann::ordered_json& config, const Architecture& source, const ExportShape& shape) {
    auto& text = textPartOf(config, source);
    for (const auto& [layer, width] : shape.widths)
        if (layer.index == 0)
            text[keysOf(source, layer.kind).units] = width.units;
    const auto& stack = source.inputStack();
    const auto heads = std::ssize(shape.layout.heads({source.inputKind(), 0}));
    if (heads == stack.heads)
        return;
    if (source.family == "t5") {
        text["num_heads"] = heads;
        return;
    }
    text["num_attention_heads"] = heads;
    text["num_key_value_heads"] = heads / groupSizeOf(stack);
    text["head_dim"] = stack.headSize;
    if (source.family == "llama")
        callMistral(text, source);
}

} // namespace headscope
