#include "engine/model/variant.h"

#include "engine/core/errors.h"
#include "engine/model/replacements.h"

#include <ATen/ops/ones.h>
#include <ATen/ops/stack.h>

namespace headscope {
namespace {

std::map<HeadId, float> closedGates(const HeadMask& mask) {
    std::map<HeadId, float> gates;
    for (const auto head : mask.offHeads())
        gates[head] = 0;
    return gates;
}

} // namespace

Variant::Variant(std::shared_ptr<const Model> model, std::map<HeadId, float> gates, Ablation ablation,
                 std::shared_ptr<const Overrides> overrides)
    : m_original(std::move(model)), m_overrides(std::move(overrides)),
      m_model(m_overrides ? m_overrides->appliedTo(*m_original) : m_original), m_gates(std::move(gates)),
      m_ablation(m_gates.empty() ? Ablation() : std::move(ablation)) {
    const auto& replacements = m_ablation.replacements;
    if (needsReference(m_ablation.kind) &&
        (!replacements || !replacements->model().output.weight.isSameAs(m_model->output.weight)))
        throw InputError("No reference set for ", ablationName(m_ablation.kind), " ablation was run on this model.");
    const auto layout = m_model->architecture.headLayout();
    for (const auto& [head, gate] : m_gates) {
        if (!layout.contains(head))
            throw InputError("This model has no head ", head.name(), ".");
        const auto& stack = m_model->architecture.stackOf(head.layer.kind);
        const auto kept = layout.heads(head.layer);
        auto& features = m_featureGates[head.layer];
        if (!features.defined())
            features = at::ones({std::ssize(kept), stack.headSize});
        features[std::ranges::find(kept, head) - kept.begin()].fill_(gate);
    }
    for (auto& [layer, features] : m_featureGates)
        features = sentTo(m_model->device(), features.flatten().to(m_model->streamType));
}

Variant::Variant(std::shared_ptr<const Model> model, const HeadMask& mask)
    : Variant(std::move(model), closedGates(mask), mask.ablation(),
              mask.weights() ? mask.weights()->overrides : nullptr) {
    m_places = mask.places();
}

Variant Variant::widened() const {
    Variant wide(headscope::widened(m_original), m_gates, m_ablation, m_overrides);
    wide.m_places = m_places;
    return wide;
}

Variant Variant::forTraining(std::shared_ptr<const Model> model, std::map<LayerId, Tensor> featureGates) {
    Variant variant(std::move(model));
    variant.m_featureGates = std::move(featureGates);
    return variant;
}

Variant Variant::sideBySide(const std::shared_ptr<const Model>& model, const std::vector<HeadMask>& masks) {
    std::vector<Variant> lanes;
    std::map<HeadId, float> closedInAny;
    for (const auto& mask : masks) {
        lanes.emplace_back(model, mask);
        closedInAny.merge(closedGates(mask));
    }
    Variant all(model, closedInAny, masks.front().ablation(), lanes.front().m_overrides);
    all.m_hasLanes = true;
    for (auto& [layer, features] : all.m_featureGates) {
        std::vector<Tensor> rows(lanes.size(), features.new_ones(features.sizes()));
        for (std::size_t lane = 0; lane < lanes.size(); ++lane)
            if (const auto own = lanes[lane].featureGates(layer); own.defined())
                rows[lane] = own;
        features = at::stack(rows);
    }
    return all;
}

Tensor Variant::featureGates(LayerId layer) const {
    const auto found = m_featureGates.find(layer);
    return found == m_featureGates.end() ? Tensor() : found->second;
}

std::string Variant::key() const {
    return keyUpstreamOf({AttentionKind::Decoder, std::numeric_limits<int>::max()});
}

std::string Variant::keyUpstreamOf(LayerId layer) const {
    const auto place = [](LayerId id) { return std::pair(id.kind != AttentionKind::Encoder, id.index); };
    std::string gates;
    for (const auto& [head, gate] : m_gates)
        if (place(head.layer) < place(layer))
            gates += concat(' ', head.name(), '=', std::hexfloat, gate);
    for (const auto& [head, places] : m_places)
        if (place(head.layer) < place(layer))
            for (const auto& one : places)
                gates += concat(' ', head.name(), '@', one.spelling());
    if (!gates.empty())
        gates +=
            concat(' ', ablationName(m_ablation.kind), m_ablation.replacements ? m_ablation.replacements->serial() : 0);
    const auto isUpstream = [&](const auto& entry) { return place(entry.first.layer) < place(layer); };
    if (m_overrides && (!m_overrides->tensors().empty() || m_overrides->cut().goesBeyondHeads() ||
                        std::ranges::any_of(m_overrides->projections(), isUpstream)))
        gates += concat(" weights", m_overrides->serial());
    return concat(layer.name(), '@', m_original.get(), gates);
}

} // namespace headscope
