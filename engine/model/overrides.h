#pragma once

#include "engine/model/loading/modelbuilder.h"

#include <mutex>

namespace headscope {

/// One residual branch: a block's attention of that kind, or the feed-forward of an encoder's or a decoder's block.
struct BranchId {
    LayerId layer;
    bool isFeedForward = false;

    auto operator<=>(const BranchId&) const = default;
};

/// In the order in which they run.
std::vector<BranchId> branchesOf(const Model& model);
const Linear& outputProjection(const Model& model, BranchId branch);
/// The module's name in the checkpoint.
std::string outputProjectionName(const Architecture& architecture, BranchId branch);

/// Weights that replace a model's own: refitted output projections, or trained tensors. Attention keeps its shapes, and
/// a feed-forward has only the units that the cut leaves it. Immutable.
class Overrides {
public:
    /// A narrowed feed-forward without a projection here keeps its own weights for the units that stay.
    Overrides(const Model& model, std::map<BranchId, Linear> projections, Cut cut = {});
    /// `tensors` are all of that part, as storedTensorsOf() names them.
    Overrides(const Model& model, NamedTensors tensors, WeightScope scope, Cut cut = {});

    const std::map<BranchId, Linear>& projections() const { return m_projections; }
    const NamedTensors& tensors() const { return m_tensors; }
    WeightScope scope() const { return m_scope; }
    const Cut& cut() const { return m_cut; }
    /// Differs for every instance, even one at the address of an earlier one.
    std::uint64_t serial() const { return m_serial; }
    std::int64_t bytes() const;
    /// Shares the other weights, and rounds projections as the model's own are. Throws InputError if these were made
    /// for another model.
    std::shared_ptr<const Model> appliedTo(const Model& model) const;

private:
    std::shared_ptr<const Model> projectedOnto(const Model& model) const;

    /// Tells the model's weights from any other's.
    Matrix m_mark;
    Cut m_cut;
    /// Of the narrowed feed-forwards' input weights.
    std::int64_t m_narrowedElements = 0;
    std::map<BranchId, Linear> m_projections;
    /// For their layers, made when they are first applied to a model in that precision.
    mutable std::map<Precision, std::shared_ptr<const Model>> m_applied;
    mutable std::mutex m_applying;
    NamedTensors m_tensors;
    WeightScope m_scope = WeightScope::Whole;
    /// Made of the tensors, if there are any.
    std::shared_ptr<const Model> m_trained;
    std::uint64_t m_serial;
};

/// As a mask holds them.
ChangedWeights changedWeightsOf(std::shared_ptr<const Overrides> overrides, std::string description, bool isTrained);
/// The mask that computes the cut with the original weights. It has the speed of any with better ones.
HeadMask bareMaskOf(const Model& model, const Cut& cut);
/// The model with that architecture's narrower layers, for its description alone or to be given weights.
Model describedWith(const Model& model, const Cut& cut);

} // namespace headscope
