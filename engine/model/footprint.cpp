#include "engine/model/footprint.h"

#include "engine/model/loading/compactformat.h"
#include "engine/model/loading/storedweights.h"
#include "engine/model/overrides.h"

namespace headscope {
namespace {

using Sizes = std::map<std::string, StoredSize>;

/// How many features a layer's queries have, and its keys.
struct Widths {
    std::int64_t query = 0;
    std::int64_t key = 0;
};

HeadLayout layoutWithout(const Architecture& architecture, const std::set<HeadId>& heads) {
    auto layout = architecture.headLayout();
    for (const auto head : heads)
        layout.remove(head);
    return layout;
}

Widths widthsOf(const Architecture& architecture, const HeadLayout& layout, LayerId layer) {
    const auto& stack = architecture.stackOf(layer.kind);
    const auto heads = layout.heads(layer);
    return {std::ssize(heads) * stack.headSize, std::ssize(keptKeyValueHeads(stack, heads)) * stack.headSize};
}

/// Null if the checkpoint has no such tensor.
StoredSize* find(Sizes& sizes, const Architecture& architecture, const std::string& name) {
    const auto found = sizes.find(architecture.canonicalName(name));
    return found == sizes.end() ? nullptr : &found->second;
}

/// PyTorch's files list a tied table under each of its names, and an export holds it once.
void dropTiedAliases(Sizes& sizes, const Architecture& architecture, const StoredWeights& weights) {
    if (weights.untiesOutput())
        return;
    std::map<std::pair<fs::path, std::uint64_t>, const Weight*> firstInPlace;
    for (const auto& module : architecture.outputStack().tokenEmbedding) {
        const auto* table = weights.find(module + ".weight");
        if (!table || table->isAdapted)
            continue;
        if (firstInPlace.try_emplace({table->stored.file, table->stored.offset}, table).first->second != table)
            sizes.erase(architecture.canonicalName(table->name));
    }
}

/// Tensors that the mask changes are written in fp32 at least.
void widenChangedTensors(Sizes& sizes, const Architecture& architecture, const HeadMask& mask) {
    const auto widen = [&](const std::string& name) {
        if (auto* size = find(sizes, architecture, name))
            size->elementBytes = std::max<std::int64_t>(size->elementBytes, sizeof(float));
    };
    if (const auto overrides = mask.weights() ? mask.weights()->overrides : nullptr) {
        for (const auto& [branch, projection] : overrides->projections())
            for (const char* ending : {".weight", ".bias"})
                widen(outputProjectionName(architecture, branch) + ending);
        for (const auto& [name, tensor] : overrides->tensors())
            widen(name);
    }
    if (mask.ablation().kind == AblationKind::Mean)
        for (const auto head : mask.offHeads())
            widen(outputProjectionName(architecture, {head.layer}) + ".bias");
}

/// The pairs of a query and a key that it sees.
double visiblePairs(const Architecture& architecture, LayerId layer, double tokens) {
    const bool isLocal = layer.kind != AttentionKind::Cross && architecture.local.layers.contains(layer.index);
    const double reach = isLocal ? std::min<double>(architecture.local.reach, tokens - 1) : tokens - 1;
    const double earlier = reach * tokens - reach * (reach + 1) / 2;
    return tokens + (layer.kind == AttentionKind::Decoder ? earlier : 2 * earlier);
}

} // namespace

double operationsAfter(const Cut& cut, const Model& model, int length) {
    const auto architecture = model.architecture.narrowedBy(cut);
    const auto layout = layoutWithout(architecture, cut.heads);
    const double tokens = std::clamp(length, 1, architecture.maxTokens);
    const double width = architecture.width;
    double products = 0;
    for (const auto layer : layout.layers()) {
        const auto [query, key] = widthsOf(architecture, layout, layer);
        products += 2 * tokens * width * static_cast<double>(query + key) +
                    2 * visiblePairs(architecture, layer, tokens) * static_cast<double>(query);
    }
    for (const auto& [layer, units] : architecture.widths())
        products += tokens * width * units.units * (architecture.stackOf(layer.kind).feedForward.gate.empty() ? 2 : 3);
    const double predictions = architecture.task->decodes || architecture.task->tags ? tokens : 1;
    products += predictions * width * (architecture.outputCount() + (model.hidden ? width : 0));
    // Each has a multiplication and an addition.
    return 2 * products;
}

Sizes storedSizesOf(const Model& model, const StoredWeights& weights) {
    Sizes sizes;
    for (const auto& [name, weight] : weights.all()) {
        // A base model's own head has no place beside an adapter's.
        if (!model.checkpoint.adapter.empty() && !model.tensorNames.contains(name))
            continue;
        const auto elements = weight.stored.elementCount();
        // Tensors that play no part may be of any type.
        const auto storedBytes = static_cast<std::int64_t>(weight.stored.bytes) / std::max<std::int64_t>(elements, 1);
        sizes[name] = {elements, weight.update ? weight.elementSize() : storedBytes};
    }
    dropTiedAliases(sizes, model.architecture, weights);
    return sizes;
}

Sizes storedSizesWithout(const Model& model, const Cut& cut) {
    const auto architecture = model.architecture.narrowedBy(cut);
    const auto layout = layoutWithout(architecture, cut.heads);
    auto sizes = model.storedSizes;
    const auto resize = [&](const std::string& name, std::int64_t elements) {
        if (auto* size = find(sizes, architecture, name))
            size->elements = elements;
    };
    const auto resizeInput = [&](const std::string& module, std::int64_t outputs) {
        resize(module + ".weight", outputs * architecture.width);
        resize(module + ".bias", outputs);
    };
    for (const auto layer : layout.layers()) {
        const auto names = architecture.attentionNames(layer);
        const auto [query, key] = widthsOf(architecture, layout, layer);
        resize(names.output + ".weight", query * architecture.width);
        resizeInput(names.query, names.key.empty() ? query + 2 * key : query);
        if (!names.key.empty()) {
            resizeInput(names.key, key);
            resizeInput(names.value, key);
        }
    }
    for (const auto& [layer, units] : architecture.narrowedLayers) {
        const auto& names = architecture.stackOf(layer.kind).feedForward;
        resize(nameInLayer(names.output, layer.index) + ".weight", std::int64_t{units} * architecture.width);
        for (const auto& module : {names.input, names.gate})
            resizeInput(nameInLayer(module, layer.index), std::int64_t{units} * (names.gate == names.input ? 2 : 1));
    }
    for (const auto layer : architecture.bypassedLayers)
        for (const auto prefix = architecture.prefixOf(layer); auto& [name, size] : sizes)
            if (name.starts_with(prefix) && model.tensorNames.contains(name))
                size.elements = 0;
    return sizes;
}

std::int64_t parameterCountWith(const Model& model, const Sizes& sizes) {
    auto count = model.parameterCount;
    for (const auto& [name, size] : sizes)
        count -= model.storedSizes.at(name).elements - size.elements;
    return count;
}

Footprint footprintOf(const Model& model, const HeadMask& mask, int length) {
    const auto cut = mask.cut();
    auto sizes = storedSizesWithout(model, cut);
    widenChangedTensors(sizes, model.architecture, mask);
    Footprint footprint{.parameters = parameterCountWith(model, sizes),
                        .operations = operationsAfter(cut, model, length)};
    for (const auto& [name, size] : sizes)
        footprint.fileBytes += size.elements * size.elementBytes;
    return footprint;
}

} // namespace headscope
