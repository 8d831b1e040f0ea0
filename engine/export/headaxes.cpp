#include "engine/export/headaxes.h"

#include "engine/model/loading/compactformat.h"

#include <algorithm>

namespace headscope {
namespace {

/// The original indices of the heads that lie side by side in the source, and in the export.
struct HeadRun {
    std::vector<int> held;
    std::vector<int> wanted;
};

std::vector<int> indicesOf(const std::vector<HeadId>& heads) {
    std::vector<int> indices(heads.size());
    std::ranges::transform(heads, indices.begin(), &HeadId::index);
    return indices;
}

HeadAxis filled(HeadAxis axis, const std::vector<HeadRun>& runs, std::int64_t headSize) {
    std::int64_t sourceStart = 0;
    for (const auto& [held, wanted] : runs) {
        for (const int head : wanted) {
            const auto found = std::ranges::find(held, head);
            for (std::int64_t feature = 0; found != held.end() && feature < headSize; ++feature) {
                axis.from.push_back(sourceStart + (found - held.begin()) * headSize + feature);
                axis.to.push_back(axis.size + feature);
            }
            axis.size += headSize;
        }
        sourceStart += std::ssize(held) * headSize;
    }
    return axis;
}

} // namespace

std::map<std::string, HeadAxis> headAxes(const Architecture& architecture, LayerId layer,
                                         const std::vector<HeadId>& wanted) {
    const auto& stack = architecture.stackOf(layer.kind);
    const auto names = architecture.attentionNames(layer);
    const auto held = architecture.headLayout().heads(layer);
    const HeadRun queries{indicesOf(held), indicesOf(wanted)};
    const HeadRun keys{keptKeyValueHeads(stack, held), keptKeyValueHeads(stack, wanted)};
    const std::int64_t outputs = architecture.isTransposed(names.output) ? 1 : 0;

    std::map<std::string, HeadAxis> axes;
    const auto add = [&](const std::string& name, const HeadAxis& axis, const std::vector<HeadRun>& runs) {
        const bool isInterleaved = architecture.interleavesHeads && runs.size() > 1;
        axes[architecture.canonicalName(name)] = isInterleaved
                                                     ? filled(axis, {queries}, std::ssize(runs) * stack.headSize)
                                                     : filled(axis, runs, stack.headSize);
    };
    const auto addProjection = [&](const std::string& module, const std::vector<HeadRun>& runs) {
        add(module + ".weight", {layer, outputs}, runs);
        add(module + ".bias", {layer, 0}, runs);
    };
    add(names.output + ".weight", {layer, 1 - outputs, true}, {queries});
    if (held == wanted)
        return axes;
    if (names.key.empty()) {
        addProjection(names.query, {queries, keys, keys});
        return axes;
    }
    addProjection(names.query, {queries});
    addProjection(names.key, {keys});
    addProjection(names.value, {keys});
    return axes;
}

} // namespace headscope
