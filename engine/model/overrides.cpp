#include "engine/model/overrides.h"

#include "engine/core/errors.h"
#include "engine/model/loading/namedweights.h"
#include "engine/model/narrowing.h"

#include <atomic>

namespace headscope {
namespace {

std::atomic<std::uint64_t> lastSerial = 0;

template <typename AnyModel>
auto& blockIn(AnyModel& model, LayerId layer) {
    return (layer.kind == AttentionKind::Encoder ? model.encoder : model.decoder).blocks.at(layer.index);
}

template <typename AnyModel>
auto& projectionIn(AnyModel& model, BranchId branch) {
    auto& block = blockIn(model, branch.layer);
    if (branch.isFeedForward)
        return block.feedForward.output;
    return branch.layer.kind == AttentionKind::Cross ? block.crossAttention->output : block.selfAttention.output;
}

} // namespace

std::vector<BranchId> branchesOf(const Model& model) {
    std::vector<BranchId> branches;
    for (const auto* stack : {&model.encoder, &model.decoder}) {
        for (const auto& block : stack->blocks) {
            branches.push_back({block.selfAttention.id});
            if (block.crossAttention)
                branches.push_back({block.crossAttention->id});
            branches.push_back({block.selfAttention.id, true});
        }
    }
    return branches;
}

const Linear& outputProjection(const Model& model, BranchId branch) {
    return projectionIn(model, branch);
}

std::string outputProjectionName(const Architecture& architecture, BranchId branch) {
    if (!branch.isFeedForward)
        return architecture.attentionNames(branch.layer).output;
    return nameInLayer(architecture.stackOf(branch.layer.kind).feedForward.output, branch.layer.index);
}

Overrides::Overrides(const Model& model, std::map<BranchId, Linear> projections, Cut cut)
    : m_mark(model.output.weight), m_cut(std::move(cut)), m_projections(std::move(projections)),
      m_serial(++lastSerial) {
    for (const auto& [layer, units] : m_cut.keptUnits)
        m_narrowedElements +=
            std::ssize(units) * model.architecture.width * (blockIn(model, layer).feedForward.gate ? 2 : 1);
}

Overrides::Overrides(const Model& model, NamedTensors tensors, WeightScope scope, Cut cut)
    : m_mark(model.output.weight), m_cut(std::move(cut)), m_tensors(std::move(tensors)), m_scope(scope),
      m_trained(modelWith(describedWith(model, m_cut), m_tensors, scope)), m_serial(++lastSerial) {}

std::int64_t Overrides::bytes() const {
    // Once as they are stored, and once laid out for products.
    std::int64_t elements = 2 * elementCountOf(m_tensors) + m_narrowedElements;
    for (const auto& [branch, projection] : m_projections)
        elements += (projection.weight.inputs() + (projection.bias.defined() ? 1 : 0)) * projection.weight.outputs();
    return elements * std::int64_t{sizeof(float)};
}

std::shared_ptr<const Model> Overrides::projectedOnto(const Model& model) const {
    const std::lock_guard lock(m_applying);
    if (const auto known = m_applied.find(model.precision); known != m_applied.end())
        return known->second;
    auto changed = std::make_shared<Model>(model);
    for (const auto& [layer, units] : m_cut.keptUnits)
        keepUnits(blockIn(*changed, layer).feedForward, units);
    for (const auto& [branch, projection] : m_projections)
        projectionIn(*changed, branch) = projection.roundedTo(projectionIn(model, branch).weight.precision());
    for (const auto layer : m_cut.removedLayers)
        bypass(blockIn(*changed, layer), model.architecture);
    return m_applied[model.precision] = changed;
}

std::shared_ptr<const Model> Overrides::appliedTo(const Model& model) const {
    if (!m_mark.isSameAs(model.output.weight))
        throw InputError("These weights were fitted to another model than the one that is open.");
    if (m_trained) {
        const bool isWide = model.streamType == at::kFloat && model.precision != Precision::Int8;
        auto changed = std::make_shared<Model>(*(isWide ? widened(m_trained) : m_trained));
        changed->generation = model.generation;
        changed->tokenizer = model.tokenizer;
        return changed;
    }
    const auto projected = projectedOnto(model);
    auto changed = std::make_shared<Model>(describedWith(model, m_cut));
    changed->encoder.blocks = projected->encoder.blocks;
    changed->decoder.blocks = projected->decoder.blocks;
    return changed;
}

ChangedWeights changedWeightsOf(std::shared_ptr<const Overrides> overrides, std::string description, bool isTrained) {
    const auto& cut = overrides->cut();
    ChangedWeights weights{std::move(description), overrides->bytes(), nullptr, isTrained,
                           cut.goesBeyondHeads() ? std::shared_ptr<const Cut>(overrides, &cut) : nullptr};
    weights.overrides = std::move(overrides);
    return weights;
}

HeadMask bareMaskOf(const Model& model, const Cut& cut) {
    HeadMask mask(cut.heads);
    if (cut.goesBeyondHeads())
        mask.setWeights(
            changedWeightsOf(std::make_shared<Overrides>(model, std::map<BranchId, Linear>(), cut), "cut", false));
    return mask;
}

Model describedWith(const Model& model, const Cut& cut) {
    auto described = model;
    described.architecture = model.architecture.narrowedBy(cut);
    return described;
}

} // namespace headscope
