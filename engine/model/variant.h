#pragma once

#include "engine/model/model.h"

namespace headscope {

/// The unit of state: weights, and a gate on each head's output. Caches are keyed by it. Cheap to copy.
class Variant {
public:
    /// Heads that are not listed have the gate 1.
    Variant(std::shared_ptr<const Model> model, std::map<HeadId, float> gates);
    explicit Variant(std::shared_ptr<const Model> model, const HeadMask& mask = {});

    const Model& model() const { return *m_model; }
    bool isOriginal() const { return m_gates.empty(); }
    /// The gate of each of the layer's head features; undefined if all are 1.
    Tensor featureGates(LayerId layer) const;

    /// Equal for variants that compute the same.
    std::string key() const;
    /// Equal for variants that feed the same into the input stack's layer `layer`.
    std::string keyUpstreamOf(int layer) const;

private:
    std::string keyOfGatesBefore(LayerId end) const;

    std::shared_ptr<const Model> m_model;
    std::map<HeadId, float> m_gates;
    std::map<LayerId, Tensor> m_featureGates;
};

} // namespace headscope
