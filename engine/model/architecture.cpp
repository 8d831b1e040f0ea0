#include "engine/model/architecture.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

namespace headscope {

int Architecture::outputCount() const {
    if (task->embeds)
        return output.denseModules.empty() ? width * static_cast<int>(output.poolings.size())
                                           : output.denseModules.back().outputs;
    return task->hasOwnLabels() ? static_cast<int>(labels.size()) : outputStack().vocabularySize;
}

void Architecture::requireSeparableHeads() const {
    if (normsSpanHeads)
        throw InputError("In ", family,
                         ", the norms of queries and keys span all heads, so none can be cut out without changing the "
                         "others. Export in the compatible format, which is no faster.");
}

HeadLayout Architecture::headLayout() const {
    HeadLayout layout;
    for (const auto kind : attentionKinds)
        if (kind != AttentionKind::Cross || hasBothStacks())
            for (int layer = 0; layer < stackOf(kind).layers; ++layer)
                layout.addLayer({kind, layer}, stackOf(kind).heads);
    for (const auto head : removedHeads)
        layout.remove(head);
    return layout;
}

LayerWidths Architecture::widths() const {
    LayerWidths widths;
    for (const auto kind : {AttentionKind::Encoder, AttentionKind::Decoder})
        for (int index = 0; index < stackOf(kind).layers; ++index)
            widths[{kind, index}] = {unitsOf({kind, index}), stackOf(kind).feedForwardSize};
    return widths;
}

int Architecture::unitsOf(LayerId layer) const {
    const auto found = narrowedLayers.find(layer);
    return found == narrowedLayers.end() ? stackOf(layer.kind).feedForwardSize : found->second;
}

Architecture Architecture::narrowedBy(const Cut& cut) const {
    auto narrowed = *this;
    for (const auto& [layer, units] : cut.keptUnits)
        narrowed.narrowedLayers[layer] = static_cast<int>(units.size());
    narrowed.bypassedLayers.insert(cut.removedLayers.begin(), cut.removedLayers.end());
    return narrowed;
}

std::string Architecture::prefixOf(LayerId layer) const {
    const auto& pattern = stackOf(layer.kind).feedForward.output;
    return canonicalName(concat(pattern.substr(0, pattern.find("{}")), layer.index, '.'));
}

AttentionNames Architecture::attentionNames(LayerId layer) const {
    const auto& stack = stackOf(layer.kind);
    auto names = layer.kind == AttentionKind::Cross ? stack.crossAttention : stack.selfAttention;
    for (auto* name : {&names.query, &names.key, &names.value, &names.output, &names.norm, &names.outputNorm,
                       &names.queryNorm, &names.keyNorm})
        *name = nameInLayer(*name, layer.index);
    if (stack.lacksFirstNorm && layer.index == 0)
        names.norm.clear();
    return names;
}

bool Architecture::isTransposed(const std::string& name) const {
    return !transposedPrefix.empty() && canonicalName(name).starts_with(canonicalName(transposedPrefix));
}

std::string Architecture::canonicalName(const std::string& name) const {
    // Checkpoints converted from TensorFlow keep its names for a norm's parameters.
    auto current =
        replaceAll(replaceAll(name, "LayerNorm.gamma", "LayerNorm.weight"), "LayerNorm.beta", "LayerNorm.bias");
    for (const auto& outer : outerPrefixes)
        if (current.starts_with(outer))
            current.erase(0, outer.size());
    return current.starts_with(namePrefix) ? current.substr(namePrefix.size()) : current;
}

std::string nameInLayer(const std::string& pattern, int layer) {
    return replaceAll(pattern, "{}", std::to_string(layer));
}

} // namespace headscope
