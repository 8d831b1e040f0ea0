#include "engine/export/tensoraxes.h"

#include "engine/model/loading/compactformat.h"

#include <algorithm>
#include <numeric>

namespace headscope {
namespace {

/// The indices of the heads or units that lie side by side, before and after. Each list is ascending.
struct HeadRun {
    std::vector<int> held;
    std::vector<int> wanted;
};

std::vector<int> indicesOf(const std::vector<HeadId>& heads) {
    std::vector<int> indices(heads.size());
    std::ranges::transform(heads, indices.begin(), &HeadId::index);
    return indices;
}

std::vector<int> firstIndices(int count) {
    std::vector<int> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

TensorAxis filled(TensorAxis axis, const std::vector<HeadRun>& runs, std::int64_t headSize) {
    std::int64_t sourceStart = 0;
    for (const auto& [held, wanted] : runs) {
        for (const int head : wanted) {
            const auto found = std::ranges::lower_bound(held, head);
            for (std::int64_t feature = 0; found != held.end() && *found == head && feature < headSize; ++feature) {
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

Tensor TensorAxis::appliedTo(const Tensor& values) const {
    auto shape = values.sizes().vec();
    shape.at(dimension) = size;
    return values.new_zeros(shape).index_copy_(dimension, indexTensor(to, values.device()),
                                               values.index_select(dimension, indexTensor(from, values.device())));
}

TensorAxes headAxes(const Architecture& architecture, LayerId layer, const std::vector<HeadId>& wanted) {
    const auto& stack = architecture.stackOf(layer.kind);
    const auto names = architecture.attentionNames(layer);
    const auto held = architecture.headLayout().heads(layer);
    const HeadRun queries{indicesOf(held), indicesOf(wanted)};
    const HeadRun keys{keptKeyValueHeads(stack, held), keptKeyValueHeads(stack, wanted)};
    const std::int64_t outputs = architecture.isTransposed(names.output) ? 1 : 0;

    TensorAxes axes;
    const auto add = [&](const std::string& name, const TensorAxis& axis, const std::vector<HeadRun>& runs) {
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

TensorAxes biasTableAxes(const Architecture& architecture, LayerId layer, const std::vector<HeadId>& wanted) {
    const auto& stack = architecture.stackOf(layer.kind);
    return {{architecture.canonicalName(stack.positionBias + ".weight"),
             filled({layer, 1}, {{firstIndices(stack.heads), indicesOf(wanted)}}, 1)}};
}

TensorAxes unitAxes(const Architecture& architecture, LayerId layer, const std::vector<int>& units, int width) {
    const auto& names = architecture.stackOf(layer.kind).feedForward;
    const auto nameOf = [&](const std::string& module, const char* part) {
        return architecture.canonicalName(nameInLayer(module, layer.index) + part);
    };
    HeadRun run{firstIndices(architecture.unitsOf(layer)), units};
    run.wanted.resize(width, std::numeric_limits<int>::max());
    const std::int64_t outputs = architecture.isTransposed(nameInLayer(names.output, layer.index)) ? 1 : 0;
    const std::vector runs(names.gate == names.input ? 2 : 1, run);
    TensorAxes axes{{nameOf(names.output, ".weight"), filled({layer, 1 - outputs}, {run}, 1)}};
    for (const auto& module : {names.input, names.gate}) {
        if (module.empty())
            continue;
        axes[nameOf(module, ".weight")] = filled({layer, outputs}, runs, 1);
        axes[nameOf(module, ".bias")] = filled({layer, 0}, runs, 1);
    }
    return axes;
}

} // namespace headscope
