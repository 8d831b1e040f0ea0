#include "engine/model/loading/adapter.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <cmath>
#include <regex>

namespace headscope {
namespace {

constexpr auto mergeItYourself = "Merge it in Python with merge_and_unload(), and open the model that you save";

double alphaOf(const std::string& module, const Config& config) {
    const auto patterns = config["alpha_pattern"];
    for (const auto& pattern : patterns.keys()) {
        try {
            if (std::regex_match(module, std::regex("(.*\\.)?(" + pattern + ")")))
                return patterns[pattern].number();
        } catch (const std::regex_error&) {
            patterns[pattern].reject(concat("has a pattern that cannot be read. ", mergeItYourself));
        }
    }
    return config["lora_alpha"].number(8);
}

} // namespace

Config Adapter::readConfig(const fs::path& folder) {
    auto config = Config::read(folder / "adapter_config.json");
    if (config["peft_type"].text("") != "LORA")
        config["peft_type"].reject(concat("is not supported; only LoRA adapters are. ", mergeItYourself));
    for (const char* key : {"layer_replication", "trainable_token_indices", "target_parameters",
                            "alora_invocation_tokens", "arrow_config", "use_qalora", "use_bdlora"})
        if (config[key] && config[key].spelling() != "false" && config[key].spelling() != "[]")
            config[key].reject(concat("is not supported. ", mergeItYourself));
    // Others, such as PiSSA, start from a changed base, which the folder does not hold.
    const std::set<std::string> leaveBaseAlone{"gaussian", "eva", "orthogonal", "mica", "nora"};
    if (const auto start = config["init_lora_weights"];
        start.isText() && !leaveBaseAlone.contains(asciiLower(start.text())))
        start.reject(concat("may have changed the base model, which is not supported. ", mergeItYourself));
    return config;
}

Adapter::Adapter(const fs::path& folder, const Architecture& architecture) : m_architecture(architecture) {
    const auto config = readConfig(folder);
    const TensorStore store(folder, TensorStore::Content::Adapter);
    constexpr std::string_view wrapper = "base_model.model.";
    for (const auto& [name, tensor] : store.tensors())
        add(name.starts_with(wrapper) ? name.substr(wrapper.size()) : name, tensor, config);
    for (const auto& [name, update] : m_updates)
        if (!update.up || (name.ends_with(".weight") && !update.down))
            throw InputError(folder.string(), " has only a part of the adapter for ", name, ". Save it again.");
    if (m_updates.empty() && m_replacements.empty())
        throw InputError(folder.string(), " holds an adapter without any weights. Save it again.");
}

void Adapter::add(const std::string& name, const StoredTensor& tensor, const Config& config) {
    // Saving all biases also saves a whole module's under its wrapper's names, beside the module itself.
    if (name.find(".modules_to_save.") != std::string::npos || name.find(".original_module.") != std::string::npos)
        return;
    const auto marker = name.find(".lora_");
    if (marker == std::string::npos) {
        const auto plain = replaceAll(name, ".base_layer.", ".");
        m_replacements[m_architecture.canonicalName(plain)] = {plain, tensor};
        return;
    }
    const auto module = name.substr(0, marker);
    const auto part = replaceAll(name.substr(marker + 1), ".weight", "");
    auto& update = m_updates[m_architecture.canonicalName(module + (part == "lora_B.bias" ? ".bias" : ".weight"))];
    const auto scaleFor = [&](std::int64_t rank) {
        const auto size = static_cast<double>(std::max<std::int64_t>(rank, 1));
        return alphaOf(module, config) / (config["use_rslora"].flag(false) ? std::sqrt(size) : size);
    };
    if ((part == "lora_A" || part == "lora_embedding_A") && tensor.shape.size() == 2) {
        update.down = tensor;
        update.scale = scaleFor(tensor.shape[0]);
        update.isTransposed = part == "lora_embedding_A" || m_architecture.isTransposed(module);
    } else if ((part == "lora_B" || part == "lora_embedding_B") && tensor.shape.size() == 2) {
        update.up = tensor;
    } else if (part == "lora_B.bias") {
        // Names are sorted, so the weight's half has been seen.
        update.up = tensor;
        update.scale = m_updates[m_architecture.canonicalName(module + ".weight")].scale;
    } else if (part == "lora_magnitude_vector") {
        update.magnitude = tensor;
    } else {
        throw InputError(tensor.file.string(), " has a tensor, ", name, ", of a kind of LoRA that is not supported. ",
                         mergeItYourself, ".");
    }
}

const StoredTensor* Adapter::replacementOf(const std::string& name) const {
    const auto found = m_replacements.find(m_architecture.canonicalName(name));
    return found == m_replacements.end() ? nullptr : &found->second.tensor;
}

} // namespace headscope
