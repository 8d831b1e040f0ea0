#pragma once

#include "engine/model/overrides.h"

namespace headscope {

/// The unit of state: weights, a gate on each head's output, and what stands in for the part that it shuts out.
/// Caches are keyed by it. Cheap to copy.
class Variant {
public:
    /// Heads that are not listed have the gate 1.
    Variant(std::shared_ptr<const Model> model, std::map<HeadId, float> gates, Ablation ablation = {},
            std::shared_ptr<const Overrides> overrides = {});
    explicit Variant(std::shared_ptr<const Model> model, const HeadMask& mask = {});
    /// Its gates may need a gradient, and may have a row for each token. No cache may be keyed by it.
    static Variant forTraining(std::shared_ptr<const Model> model, std::map<LayerId, Tensor> featureGates);
    /// Masks that differ only in their heads, for one batch to run them all: an example takes that of its lane. No
    /// cache may be keyed by it.
    static Variant sideBySide(const std::shared_ptr<const Model>& model, const std::vector<HeadMask>& masks);

    /// With the overrides in place.
    const Model& model() const { return *m_model; }
    /// Null for the checkpoint's own weights.
    const std::shared_ptr<const Overrides>& overrides() const { return m_overrides; }
    bool isOriginal() const { return m_gates.empty() && !m_overrides; }
    Variant original() const { return Variant(m_original); }
    /// On the widened model.
    Variant widened() const;
    /// Zero for the original.
    const Ablation& ablation() const { return m_ablation; }
    bool hasLanes() const { return m_hasLanes; }
    /// The gate of each of the layer's head features, with lanes in a row for each; undefined if all are 1.
    Tensor featureGates(LayerId layer) const;
    /// The heads whose gates are closed only at some positions.
    const std::map<HeadId, PlaceSet>& places() const { return m_places; }

    /// Equal for variants that compute the same.
    std::string key() const;
    /// Equal for variants that feed the same into that encoder or decoder layer.
    std::string keyUpstreamOf(LayerId layer) const;

private:
    std::shared_ptr<const Model> m_original;
    std::shared_ptr<const Overrides> m_overrides;
    std::shared_ptr<const Model> m_model;
    std::map<HeadId, float> m_gates;
    std::map<HeadId, PlaceSet> m_places;
    Ablation m_ablation;
    std::map<LayerId, Tensor> m_featureGates;
    bool m_hasLanes = false;
};

} // namespace headscope
