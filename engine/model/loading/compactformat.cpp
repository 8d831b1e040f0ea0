#include "engine/model/loading/compactformat.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/io/formatversion.h"

#include <algorithm>

namespace headscope {
namespace {

constexpr auto formatName = "headscope-compact";
constexpr int formatVersion = 1;
constexpr auto remedy = ". Copy or export the checkpoint again";

void requireKnownFormat(const Config& manifest) {
    if (!manifest.isObject())
        manifest.reject(concat("should be an object", remedy));
    if (const auto format = manifest["format"]; !format.isText() || format.text() != formatName)
        format.reject(concat("should be \"", formatName, "\"", remedy));
    requireKnownVersion(manifest, formatVersion, " of the compact format");
}

std::vector<std::int64_t> readKeptHeads(const Config& list, int headCount) {
    if (!list.isList())
        list.reject(concat("should list the heads that this layer keeps", remedy));
    auto kept = list.integers();
    if (std::ranges::adjacent_find(kept, std::greater_equal()) != kept.end())
        list.reject(concat("should be in ascending order, without repeats", remedy));
    if (!kept.empty() && (kept.front() < 0 || kept.back() >= headCount))
        list.reject(concat("should lie between 0 and ", headCount - 1, ", since config.json gives this layer ",
                           headCount, " heads. Use the config of the model before pruning"));
    return kept;
}

} // namespace

std::string spellManifest(const HeadLayout& layout) {
    const auto layers = layout.layers();
    std::vector<std::string> lines;
    lines.reserve(layers.size());
    for (const auto layer : layers) {
        const auto heads = layout.heads(layer);
        std::vector<std::string> indices(heads.size());
        std::ranges::transform(heads, indices.begin(), [](HeadId head) { return std::to_string(head.index); });
        lines.push_back(concat("    \"", layer.name(), "\": [", join(indices, ", "), "]"));
    }
    return concat("{\n  \"format\": \"", formatName, "\",\n  \"version\": ", formatVersion, ",\n  \"kept_heads\": {\n",
                  join(lines, ",\n"), "\n  }\n}\n");
}

std::set<HeadId> readManifest(const fs::path& path, const HeadLayout& whole) {
    const auto manifest = Config::read(path);
    requireKnownFormat(manifest);
    const auto byLayer = manifest["kept_heads"];
    if (!byLayer.isObject())
        byLayer.reject(concat("should give the heads of each layer", remedy));
    const auto layers = whole.layers();
    for (const auto& name : byLayer.keys())
        if (std::ranges::find(layers, name, &LayerId::name) == layers.end())
            byLayer[name].reject("is for a layer that config.json does not have. Use the config that was saved with "
                                 "these weights");
    std::set<HeadId> removed;
    for (const auto layer : layers) {
        const auto kept = readKeptHeads(byLayer[layer.name()], whole.headCount(layer));
        for (const auto head : whole.heads(layer))
            if (!std::ranges::binary_search(kept, head.index))
                removed.insert(head);
    }
    return removed;
}

std::vector<int> keptKeyValueHeads(const StackDescription& stack, const std::vector<HeadId>& heads) {
    const int groupSize = stack.heads / stack.keyValueHeads.value_or(stack.heads);
    std::set<int> groups;
    for (const auto head : heads)
        groups.insert(head.index / groupSize);
    return {groups.begin(), groups.end()};
}

} // namespace headscope
