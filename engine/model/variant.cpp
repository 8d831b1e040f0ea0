#include "engine/model/variant.h"

#include "engine/core/errors.h"

#include <ATen/ops/ones.h>

namespace headscope {
namespace {

std::map<HeadId, float> closedGates(const HeadMask& mask) {
    std::map<HeadId, float> gates;
    for (const auto head : mask.offHeads())
        gates[head] = 0;
    return gates;
}

} // namespace

Variant::Variant(std::shared_ptr<const Model> model, std::map<HeadId, float> gates)
    : m_model(std::move(model)), m_gates(std::move(gates)) {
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
        features = features.flatten().to(m_model->device());
}

Variant::Variant(std::shared_ptr<const Model> model, const HeadMask& mask)
    : Variant(std::move(model), closedGates(mask)) {}

Tensor Variant::featureGates(LayerId layer) const {
    const auto found = m_featureGates.find(layer);
    return found == m_featureGates.end() ? Tensor() : found->second;
}

std::string Variant::key() const {
    return keyOfGatesBefore({AttentionKind::Cross, std::numeric_limits<int>::max()});
}

std::string Variant::keyUpstreamOf(int layer) const {
    return concat(layer, '@', keyOfGatesBefore({m_model->architecture.inputKind(), layer}));
}

std::string Variant::keyOfGatesBefore(LayerId end) const {
    auto key = concat(m_model.get());
    for (const auto& [head, gate] : m_gates)
        if (head.layer < end)
            key += concat(' ', head.name(), '=', std::hexfloat, gate);
    return key;
}

} // namespace headscope
