#include "engine/core/wording.h"

#include "engine/core/dataaddress.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <cmath>
#include <fmt/format.h>

namespace headscope {

std::string spellCount(std::int64_t count) {
    return std::abs(count) < 1000 ? std::to_string(count)
                                  : fmt::format("{},{:03}", spellCount(count / 1000), std::abs(count % 1000));
}

std::string spellShort(std::optional<double> number) {
    return number && !std::isnan(*number) ? fmt::format("{:.3g}", *number) : "n/a";
}

std::string spellDuration(double seconds) {
    if (seconds < 90)
        return fmt::format("{:.0f} s", std::max(1.0, seconds));
    return seconds < 5400 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::string spellMask(const HeadMask& mask) {
    if (mask.isEmpty())
        return "all heads on";
    auto heads = spellCount(mask.count()) + (mask.count() == 1 ? " head off" : " heads off");
    if (const auto placed = std::ssize(mask.places()); placed > 0)
        heads += placed == mask.count() ? " at some positions" : concat(" (", placed, " at some positions)");
    return heads + (mask.isShrunken() ? ", shrunken" : "") +
           (!mask.weights()             ? ""
            : mask.weights()->isTrained ? ", trained"
                                        : ", refitted");
}

std::string spellMaskInFull(const HeadMask& mask) {
    if (mask.weights())
        return spellMask(mask.withOriginalWeights()) + ", weights " + mask.weights()->description;
    return spellMask(mask) + (mask.isEmpty() ? "" : ", ablation: " + mask.ablation().description());
}

std::string spellCut(const Cut& cut, const WorkspaceInfo& info) {
    std::vector<std::string> parts;
    if (!cut.heads.empty() || !cut.goesBeyondHeads())
        parts.push_back(concat(cut.heads.size(), " of ", info.layout.heads().size(), " heads"));
    int units = 0;
    for (const auto& [layer, width] : info.widths)
        units += width.units;
    if (cut.goesBeyondHeads())
        parts.push_back(
            concat(spellCount(unitsRemovedBy(cut, info.widths)), " of ", spellCount(units), " feed-forward units"));
    if (!cut.removedLayers.empty())
        parts.push_back(concat(cut.removedLayers.size(), " of ", info.widths.size(), " layers"));
    return spellList(parts);
}

std::string spellLayers(const std::set<LayerId>& layers) {
    std::vector<std::string> names(layers.size());
    std::ranges::transform(layers, names.begin(), &LayerId::name);
    return join(names, ", ");
}

std::string spellWidths(const LayerWidths& widths) {
    std::string text;
    for (const auto& [layer, width] : widths)
        text +=
            concat(layer.index == 0 ? concat(text.empty() ? "" : " ", kindName(layer.kind), '=') : ",", width.units);
    return text;
}

std::string weightsName(const HeadMask& mask) {
    return mask.weights() ? mask.weights()->description : "original";
}

std::string spellSample(std::int64_t used, std::int64_t available, std::string_view unit) {
    return used < available ? fmt::format("sample of {} in {} {}", spellCount(used), spellCount(available), unit)
                            : fmt::format("all {} ({})", unit, spellCount(used));
}

std::string spellSearch(int beam) {
    return beam > 1 ? concat("beam ", beam) : "greedy";
}

std::string spellList(std::vector<std::string> items) {
    if (items.size() < 2)
        return join(items, "");
    const auto last = std::move(items.back());
    items.pop_back();
    return concat(join(items, ", "), " and ", last);
}

PublicName publicNameOf(const std::filesystem::path& folder) {
    // In the Hub's cache the last part is a commit: models--owner--name/snapshots/commit.
    constexpr std::string_view cachePrefix = "models--";
    const auto repository = folder.parent_path().parent_path().filename().string();
    if (folder.parent_path().filename() == "snapshots" && repository.starts_with(cachePrefix))
        return {replaceAll(repository.substr(cachePrefix.size()), "--", "/"), folder.filename().string()};
    return {folder.filename().string()};
}

std::string bareModelName(const std::string& model) {
    return std::filesystem::path(publicNameOf(wholePath(model)).name).filename();
}

std::string dataName(const WorkspaceInfo& info) {
    return info.request.data.path.filename();
}

std::string spellWorkspace(const WorkspaceInfo& info) {
    std::vector<std::string> parts{bareModelName(info.request.model), std::string(info.task->name)};
    if (const auto& options = info.request.modelOptions; !options.targetLanguage.empty())
        parts.push_back(options.sourceLanguage + " → " + options.targetLanguage);
    if (!info.examples.empty())
        parts.push_back(fmt::format("{} ({})", dataName(info), spellCount(std::ssize(info.examples))));
    if (info.task->hasReferences && info.bleuTokenizer != BleuTokenizer::Standard)
        parts.push_back(concat("BLEU tokeniser ", bleuTokenizerName(info.bleuTokenizer)));
    parts.push_back(replaceAll(replaceAll(info.device, "cpu", "CPU"), "cuda", "CUDA"));
    if (info.precision != Precision::Fp32)
        parts.emplace_back(precisionName(info.precision));
    return join(parts, " · ");
}

std::filesystem::path wholePath(const std::filesystem::path& path) {
    if (const DataAddress address(path); address.isOnHub())
        return address.url();
    return path.empty() ? path : (absolute(path) / "").lexically_normal().parent_path();
}

} // namespace headscope
