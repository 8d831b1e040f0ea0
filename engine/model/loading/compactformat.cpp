#include "engine/model/loading/compactformat.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/io/formatversion.h"
#include "engine/model/families/statableshapes.h"

#include <algorithm>

namespace headscope {
namespace {

constexpr auto formatName = "headscope-compact";
/// Version 2 adds the widths, and is written only where there are any.
constexpr int formatVersion = 2;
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

std::map<LayerId, int> readWidths(const Config& byLayer, const LayerWidths& whole) {
    if (!byLayer.isObject())
        byLayer.reject(concat("should give the units of the narrowed layers", remedy));
    std::map<LayerId, int> widths;
    for (const auto& name : byLayer.keys()) {
        const auto layer = std::ranges::find(whole, name, [](const auto& entry) { return entry.first.name(); });
        const auto units = byLayer[name].integer();
        if (layer == whole.end() || units < 0 || units > layer->second.whole)
            byLayer[name].reject(
                "does not fit a layer of config.json. Use the config that was saved with these weights");
        widths[layer->first] = static_cast<int>(units);
    }
    return widths;
}

} // namespace

std::string spellManifest(const HeadLayout& layout, const LayerWidths& widths) {
    const auto layers = layout.layers();
    std::vector<std::string> lines;
    lines.reserve(layers.size());
    for (const auto layer : layers) {
        const auto heads = layout.heads(layer);
        std::vector<std::string> indices(heads.size());
        std::ranges::transform(heads, indices.begin(), [](HeadId head) { return std::to_string(head.index); });
        lines.push_back(concat("    \"", layer.name(), "\": [", join(indices, ", "), "]"));
    }
    std::vector<std::string> narrowed;
    for (const auto& [layer, width] : widths)
        if (width.units < width.whole)
            narrowed.push_back(concat("    \"", layer.name(), "\": ", width.units));
    return concat("{\n  \"format\": \"", formatName, "\",\n  \"version\": ", narrowed.empty() ? 1 : formatVersion,
                  ",\n  \"kept_heads\": {\n", join(lines, ",\n"),
                  narrowed.empty() ? "" : "\n  },\n  \"feed_forward_widths\": {\n" + join(narrowed, ",\n"),
                  "\n  }\n}\n");
}

void applyManifest(const fs::path& path, Architecture& whole) {
    const auto manifest = Config::read(path);
    requireKnownFormat(manifest);
    if (manifest["version"].integer() > 1)
        whole.narrowedLayers = readWidths(manifest["feed_forward_widths"], whole.widths());
    const auto layout = whole.headLayout();
    const auto byLayer = manifest["kept_heads"];
    if (!byLayer.isObject())
        byLayer.reject(concat("should give the heads of each layer", remedy));
    const auto layers = layout.layers();
    for (const auto& name : byLayer.keys())
        if (std::ranges::find(layers, name, &LayerId::name) == layers.end())
            byLayer[name].reject("is for a layer that config.json does not have. Use the config that was saved with "
                                 "these weights");
    for (const auto layer : layers) {
        const auto kept = readKeptHeads(byLayer[layer.name()], layout.headCount(layer));
        for (const auto head : layout.heads(layer))
            if (!std::ranges::binary_search(kept, head.index))
                whole.removedHeads.insert(head);
    }
}

std::vector<int> keptKeyValueHeads(const StackDescription& stack, const std::vector<HeadId>& heads) {
    const int groupSize = groupSizeOf(stack);
    std::set<int> groups;
    for (const auto head : heads)
        groups.insert(head.index / groupSize);
    return {groups.begin(), groups.end()};
}

} // namespace headscope
