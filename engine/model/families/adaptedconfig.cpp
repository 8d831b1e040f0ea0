#include "engine/model/families/families.h"
#include "engine/model/loading/adapter.h"

#include <nlohmann/json.hpp>

namespace headscope {

Config adaptedConfig(const Config& base, const fs::path& adapterFolder, const Architecture& architecture) {
    using Json = nlohmann::ordered_json;
    auto config = Json::parse(base.spelling());
    config["architectures"] = {architecture.className};
    // The rest of such a file may describe how the base was loaded for training, as in four bits.
    if (const auto own = Config::readIfPresent(adapterFolder / "config.json"))
        for (const char* key : {"pad_token_id", "id2label", "label2id", "num_labels", "problem_type"})
            if (own[key])
                config[key] = Json::parse(own[key].spelling());

    // PEFT does not record that the base was given other labels or more tokens, but it saves those tensors.
    const Adapter adapter(adapterFolder, architecture);
    const auto rowsOf = [&adapter](const std::string& module) -> std::optional<std::size_t> {
        const auto* tensor = adapter.replacementOf(module + ".weight");
        return tensor && tensor->shape.size() == 2 ? std::optional<std::size_t>(tensor->shape[0]) : std::nullopt;
    };
    if (const auto tokens = rowsOf(architecture.inputStack().tokenEmbedding.front()))
        config["vocab_size"] = *tokens;
    const auto labels = architecture.task->embeds ? std::nullopt : rowsOf(architecture.output.projection.front());
    if (architecture.task->hasOwnLabels() && labels && config.value("id2label", Json()).size() != *labels) {
        config.erase("id2label");
        config.erase("label2id");
        config["num_labels"] = *labels;
    }
    return Config::parse(config.dump(), "The config of " + adapterFolder.string() + " and its base");
}

} // namespace headscope
