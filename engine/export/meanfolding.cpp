#include "engine/export/meanfolding.h"

#include "engine/core/errors.h"
#include "engine/model/replacements.h"

namespace headscope {
namespace {

std::vector<const Attention*> gatedAttentions(const Variant& variant) {
    std::vector<const Attention*> gated;
    for (const auto layer : variant.model().architecture.headLayout().layers()) {
        const auto& block = variant.model().stackOf(layer.kind).blocks[layer.index];
        if (variant.featureGates(layer).defined())
            gated.push_back(layer.kind == AttentionKind::Cross ? &*block.crossAttention : &block.selfAttention);
    }
    return gated;
}

} // namespace

void requireExportableAblation(const Variant& variant) {
    const auto kind = variant.ablation().kind;
    if (!variant.places().empty())
        throw InputError("A checkpoint cannot hold ", variant.places().begin()->first.name(),
                         ", which is off only at some positions. Switch it on, or off everywhere.");
    if (kind == AblationKind::Resample || kind == AblationKind::Patch)
        throw InputError("A checkpoint cannot hold ", ablationName(kind), " ablation, whose values differ for every ",
                         "input. Export with zero or mean ablation.");
    for (const auto* attention : gatedAttentions(variant))
        if (kind == AblationKind::Mean && !attention->output.bias.defined())
            throw InputError("This checkpoint cannot hold mean ablation: its attention has no output bias to take the ",
                             "means. Export with zero ablation.");
}

std::map<std::string, Tensor> biasShifts(const Variant& variant) {
    if (variant.ablation().kind != AblationKind::Mean)
        return {};
    const auto& architecture = variant.model().architecture;
    std::map<std::string, Tensor> shifts;
    for (const auto* attention : gatedAttentions(variant)) {
        const auto means =
            variant.ablation().replacements->outputs(attention->id) * (1 - variant.featureGates(attention->id));
        shifts[architecture.canonicalName(architecture.attentionNames(attention->id).output + ".bias")] =
            means.mm(attention->output.weight.dense()).flatten().cpu();
    }
    return shifts;
}

} // namespace headscope
