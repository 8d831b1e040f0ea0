#include "engine/train/gatefolding.h"

#include "engine/model/variant.h"

namespace headscope {

HeadMask foldedMask(const Model& model, const std::map<HeadId, float>& gates, NamedTensors trained, WeightScope scope,
                    const std::string& description) {
    HeadMask mask;
    std::map<HeadId, float> fractions;
    for (const auto& [head, gate] : gates) {
        if (gate == 0)
            mask.setOff(head);
        else
            fractions[head] = gate;
    }
    const auto& architecture = model.architecture;
    const Variant gated(std::make_shared<Model>(model), fractions);
    std::map<BranchId, Linear> projections;
    for (const auto layer : architecture.headLayout().layers()) {
        const auto features = gated.featureGates(layer);
        if (!features.defined())
            continue;
        const auto module = outputProjectionName(architecture, {layer});
        const auto& original = outputProjection(model, {layer});
        if (trained.empty())
            projections[{layer}] = {Matrix(original.weight.dense() * features.unsqueeze(1), Matrix::Use::Products),
                                    original.bias};
        else
            trained.at(architecture.canonicalName(module + ".weight"))
                .mul_(features.unsqueeze(architecture.isTransposed(module) ? 1 : 0));
    }
    if (trained.empty() && projections.empty())
        return mask;
    const auto overrides = trained.empty() ? std::make_shared<Overrides>(model, std::move(projections))
                                           : std::make_shared<Overrides>(model, std::move(trained), scope);
    mask.setWeights(changedWeightsOf(overrides, description, /*isTrained=*/true));
    return mask;
}

} // namespace headscope
