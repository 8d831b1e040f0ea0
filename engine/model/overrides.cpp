#include "engine/model/overrides.h"

#include "engine/core/errors.h"
#include "engine/model/loading/namedweights.h"

#include <atomic>

namespace headscope {
namespace {

std::atomic<std::uint64_t> lastSerial = 0;

template <typename AnyModel>
auto& projectionIn(AnyModel& model, BranchId branch) {
    auto& stack = branch.layer.kind == AttentionKind::Encoder ? model.encoder : model.decoder;
    auto& block = stack.blocks.at(branch.layer.index);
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

Overrides::Overrides(const Model& model, std::map<BranchId, Linear> projections)
    : m_mark(model.output.weight), m_projections(std::move(projections)), m_serial(++lastSerial) {}

Overrides::Overrides(const Model& model, NamedTensors tensors, WeightScope scope)
    : m_mark(model.output.weight), m_tensors(std::move(tensors)), m_scope(scope),
      m_trained(modelWith(model, m_tensors, scope)), m_serial(++lastSerial) {}

std::int64_t Overrides::bytes() const {
    // Once as they are stored, and once laid out for products.
    std::int64_t elements = 2 * elementCountOf(m_tensors);
    for (const auto& [branch, projection] : m_projections)
        elements += (projection.weight.inputs() + (projection.bias.defined() ? 1 : 0)) * projection.weight.outputs();
    return elements * std::int64_t{sizeof(float)};
}

std::shared_ptr<const Model> Overrides::appliedTo(const Model& model) const {
    if (!m_mark.isSameAs(model.output.weight))
        throw InputError("These weights were fitted to another model than the one that is open.");
    auto changed = std::make_shared<Model>(m_trained ? *m_trained : model);
    changed->generation = model.generation;
    const bool isExact = model.precision == Precision::Fp32;
    if (!isExact)
        std::call_once(m_isRounded, [&] {
            for (const auto& [branch, projection] : m_projections)
                m_rounded[branch] = projection.roundedTo(projectionIn(model, branch).weight.precision());
        });
    for (const auto& [branch, projection] : isExact ? m_projections : m_rounded)
        projectionIn(*changed, branch) = projection;
    return changed;
}

} // namespace headscope
