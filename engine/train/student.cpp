#include "engine/train/student.h"

#include "engine/export/tensoraxes.h"
#include "engine/model/loading/namedweights.h"

namespace headscope {
namespace {

TensorAxes headAxesOf(const Cut& cut, const Architecture& architecture) {
    const auto layout = architecture.headLayout();
    TensorAxes axes;
    for (const auto layer : layout.layers()) {
        auto kept = layout.heads(layer);
        if (std::erase_if(kept, [&cut](HeadId head) { return cut.heads.contains(head); }) > 0)
            axes.merge(headAxes(architecture, layer, kept));
    }
    return axes;
}

} // namespace

NamedTensors refittedTensorsOf(const Variant& variant) {
    NamedTensors tensors;
    if (!variant.overrides())
        return tensors;
    const auto& architecture = variant.model().architecture;
    for (const auto& [branch, projection] : variant.overrides()->projections()) {
        const auto module = outputProjectionName(architecture, branch);
        const auto weight = projection.weight.dense();
        tensors[architecture.canonicalName(module + ".weight")] =
            (architecture.isTransposed(module) ? weight : weight.t()).clone();
        if (projection.bias.defined())
            tensors[architecture.canonicalName(module + ".bias")] = projection.bias.clone();
    }
    return tensors;
}

NamedTensors studentTensorsOf(const std::shared_ptr<const Model>& model, const HeadMask& mask) {
    const auto& architecture = model->architecture;
    const auto cut = mask.cut();
    auto tensors = storedTensorsOf(*model, WeightScope::Layers);
    const auto narrow = [&tensors](const TensorAxes& axes) {
        for (const auto& [name, axis] : axes)
            if (const auto found = tensors.find(name); found != tensors.end())
                found->second = axis.appliedTo(found->second);
    };
    for (const auto& [layer, units] : cut.keptUnits)
        narrow(unitAxes(architecture, layer, units, static_cast<int>(units.size())));
    for (const auto& [name, refitted] : refittedTensorsOf(Variant(model, mask)))
        tensors[name] = refitted;
    narrow(headAxesOf(cut, architecture));
    return tensors;
}

HeadMask maskOfStudent(const Model& model, const Cut& cut, const NamedTensors& tensors,
                       const std::string& description) {
    const auto stored = storedTensorsOf(model, WeightScope::Layers);
    auto whole = tensors;
    for (const auto& [name, axis] : headAxesOf(cut, model.architecture)) {
        if (!stored.contains(name))
            continue;
        const auto around = axis.takesGates ? stored.at(name).zero_() : stored.at(name);
        whole[name] = around.index_copy_(axis.dimension, indexTensor(axis.from, around.device()), tensors.at(name));
    }
    HeadMask mask(cut.heads);
    mask.setWeights(changedWeightsOf(std::make_shared<Overrides>(model, std::move(whole), WeightScope::Layers, cut),
                                     description, true));
    return mask;
}

} // namespace headscope
