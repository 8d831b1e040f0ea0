#include "engine/train/freshmodel.h"

#include "engine/core/errors.h"
#include "engine/core/hashing.h"
#include "engine/export/scripts.h"
#include "engine/model/families/families.h"
#include "engine/model/loading/compactformat.h"
#include "engine/model/loading/namedweights.h"
#include "engine/train/tensorfile.h"
#include "engine/weights/tensorstore.h"

#include <ATen/ops/zeros.h>
#include <nlohmann/json.hpp>

namespace headscope {
namespace {

constexpr int maxTokens = TrainedVocabulary::maxTokens;
constexpr auto embeddingName = "model.shared.weight";
constexpr auto outputBiasName = "final_logits_bias";

nlohmann::json specialTokensOf(int vocabularySize) {
    const int padding = vocabularySize - 1;
    return {{"decoder_start_token_id", padding},
            {"pad_token_id", padding},
            {"eos_token_id", 0},
            {"forced_eos_token_id", 0}};
}

nlohmann::json configOf(const ScratchRequest& request, int vocabularySize) {
    const auto& shape = request.shape;
    nlohmann::json config{{"model_type", "marian"},
                          {"architectures", {"MarianMTModel"}},
                          {"is_encoder_decoder", true},
                          {"dtype", "float32"},
                          {"d_model", shape.width},
                          {"activation_function", "relu"},
                          {"dropout", *request.training.dropout},
                          {"scale_embedding", true},
                          {"share_encoder_decoder_embeddings", true},
                          {"tie_word_embeddings", true},
                          {"max_position_embeddings", maxTokens},
                          {"vocab_size", vocabularySize},
                          {"decoder_vocab_size", vocabularySize}};
    for (const std::string stack : {"encoder", "decoder"}) {
        config[stack + "_layers"] = shape.layers;
        config[stack + "_attention_heads"] = shape.heads;
        config[stack + "_ffn_dim"] = shape.feedForwardSize;
    }
    config.update(specialTokensOf(vocabularySize));
    return config;
}

/// Glorot's uniform range for a matrix. Attention's is that of a layer with all its heads, and smaller for its inputs.
double rangeOf(const std::string& name, at::IntArrayRef shape, double width) {
    if (name == embeddingName)
        return std::sqrt(3 / width);
    if (name.find("_proj.") == std::string::npos)
        return std::sqrt(6 / static_cast<double>(shape[0] + shape[1]));
    return std::sqrt((name.find("out_proj.") == std::string::npos ? 1.5 : 3) / width);
}

Tensor firstValuesOf(const std::string& name, at::IntArrayRef shape, int width, std::uint64_t seed) {
    auto tensor = at::zeros(shape, at::kFloat);
    if (name == outputBiasName)
        return tensor.unsqueeze(0);
    if (shape.size() == 1)
        return tensor.fill_(name.ends_with(".weight") ? 1 : 0);
    const double range = rangeOf(name, shape, width);
    auto key = hashOfText(name, seed);
    for (auto& value : std::span(tensor.mutable_data_ptr<float>(), tensor.numel()))
        value = static_cast<float>(range * (2 * uniformOf(key++) - 1));
    if (name == embeddingName)
        tensor[-1].zero_();
    return tensor;
}

} // namespace

std::int64_t requireValid(const ModelShape& shape) {
    if (std::min({shape.width, shape.feedForwardSize, shape.layers, shape.heads, shape.vocabularySize}) < 1)
        throw InputError("A model's width, layers, heads and other sizes must be at least 1.");
    if (shape.width % shape.heads != 0)
        throw InputError("The width, ", shape.width, ", must be a multiple of the heads in a layer, ", shape.heads,
                         ".");
    for (const auto& [kind, counts] : shape.headCounts)
        if (std::ssize(counts) != shape.layers || std::ranges::min(counts) < 0 ||
            std::ranges::max(counts) > shape.heads)
            throw InputError("The head counts of ", kindName(kind), " must be ", shape.layers,
                             " numbers, one for each layer, from 0 to ", shape.heads, ".");
    const std::int64_t width = shape.width;
    return width * (shape.vocabularySize + shape.layers * (12 * width + 4 * std::int64_t{shape.feedForwardSize}));
}

void writeFreshModel(const fs::path& folder, const ScratchRequest& request, const TrainedVocabulary& vocabulary) {
    auto [vocabularySize, files] = vocabulary;
    auto generation = specialTokensOf(vocabularySize);
    generation["bad_words_ids"] = nlohmann::json::array({nlohmann::json::array({vocabularySize - 1})});
    generation["max_length"] = maxTokens;
    files["generation_config.json"] = generation.dump(2) + '\n';
    files["config.json"] = configOf(request, vocabularySize).dump(2) + '\n';
    for (const auto& [name, contents] : files)
        writeFileAtomically(folder / name, contents);

    Model model{.architecture = describeCheckpoint({folder, folder})};
    auto& architecture = model.architecture;
    for (const auto head : architecture.headLayout().heads())
        if (const auto counts = request.shape.headCounts.find(head.layer.kind);
            counts != request.shape.headCounts.end() && head.index >= counts->second.at(head.layer.index))
            architecture.removedHeads.insert(head);
    if (!architecture.removedHeads.empty()) {
        writeFileAtomically(folder / manifestFileName, spellManifest(architecture.headLayout()));
        writeFileAtomically(folder / "load_pruned.py", loadPrunedScript());
    }

    NamedTensors tensors;
    const auto has = [](const std::string& name) { return name == embeddingName || name == outputBiasName; };
    const auto make = [&](const std::string& name, at::IntArrayRef shape) {
        return tensors[name] = firstValuesOf(name, shape, request.shape.width, request.open.seed);
    };
    collectTensors(model, {has, make}, at::kCPU, WeightScope::Whole);
    writeTensorFile(folder / TensorStore::singleFileName, tensors, Checksum::Without);
}

} // namespace headscope
