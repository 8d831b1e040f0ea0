#include "engine/model/families/staleconfig.h"

#include "engine/core/errors.h"
#include "engine/hub/modelsource.h"
#include "engine/model/loading/storednames.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace headscope {

std::optional<Config> configForWeights(const fs::path& folder, const Architecture& described,
                                       const std::vector<Architecture>& candidates, std::vector<std::string>& notes) {
    if (ModelSource("", folder).heldWeights(TensorStore::Content::Model).empty())
        return std::nullopt;
    std::map<std::string, std::int64_t> rows;
    for (const auto& [name, tensor] : unwrappedTensors(folder, described))
        if (tensor.shape.size() == 2)
            rows[described.canonicalName(name)] = tensor.shape.front();
    const auto rowsOf = [&](const std::string& module) { return rows[described.canonicalName(module + ".weight")]; };
    const auto hasHead = [&](const Architecture& candidate) {
        const auto& output = candidate.output;
        return rowsOf(output.projection.front()) > 0 && (output.hidden.empty() || rowsOf(output.hidden) > 0);
    };

    const auto original = nlohmann::ordered_json::parse(described.config.spelling());
    auto config = original;
    const bool isLabelled = described.task->hasOwnLabels();
    const auto found = std::ranges::find_if(candidates, hasHead);
    const auto* owner = isLabelled                  ? (hasHead(described) ? &described : nullptr)
                        : found == candidates.end() ? nullptr
                                                    : &*found;
    if (owner && !isLabelled) {
        config["architectures"] = {owner->className};
        notes.push_back(concat("The weights have the head of a ", owner->className,
                               ", so they are opened as one, whatever config.json says."));
    }
    // Labels that the user named are never overruled.
    const auto labels = owner ? rowsOf(owner->output.projection.front()) : 0;
    if (owner && !described.config["id2label"] && !described.config["num_labels"] && labels != 2)
        config["num_labels"] = labels;
    const auto tokens = rowsOf(described.inputStack().tokenEmbedding.front());
    if (!described.hasBothStacks() && config.contains("vocab_size") && tokens > described.inputStack().vocabularySize) {
        config["vocab_size"] = tokens;
        notes.push_back(concat("The embedding has grown to ", tokens,
                               " tokens since config.json was written. All of them are used."));
    }
    if (config == original)
        return std::nullopt;
    return Config::parse(config.dump(), (folder / "config.json").string());
}

} // namespace headscope
