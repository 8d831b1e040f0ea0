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

/// Weights that replace a model's own, in the same shapes: refitted output projections, or trained tensors. Immutable.
class Overrides {
public:
    Overrides(const Model& model, std::map<BranchId, Linear> projections);
    /// `tensors` are all of that part, as storedTensorsOf() names them.
    Overrides(const Model& model, NamedTensors tensors, WeightScope scope);

    const std::map<BranchId, Linear>& projections() const { return m_projections; }
    const NamedTensors& tensors() const { return m_tensors; }
    WeightScope scope() const { return m_scope; }
    /// Differs for every instance, even one at the address of an earlier one.
    std::uint64_t serial() const { return m_serial; }
    std::int64_t bytes() const;
    /// Shares the other weights, and rounds projections as the model's own are. Throws InputError if these were made
    /// for another model.
    std::shared_ptr<const Model> appliedTo(const Model& model) const;

private:
    /// Tells the model's weights from any other's.
    Matrix m_mark;
    std::map<BranchId, Linear> m_projections;
    /// Made when they are first applied to a model that is not in fp32.
    mutable std::map<BranchId, Linear> m_rounded;
    mutable std::once_flag m_isRounded;
    NamedTensors m_tensors;
    WeightScope m_scope = WeightScope::Whole;
    /// Made of the tensors, if there are any.
    std::shared_ptr<const Model> m_trained;
    std::uint64_t m_serial;
};

} // namespace headscope
