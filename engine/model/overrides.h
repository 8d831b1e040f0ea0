#pragma once

#include "engine/model/model.h"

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

/// Output projections that replace a model's own, in the same shapes. Immutable.
class Overrides {
public:
    Overrides(const Model& model, std::map<BranchId, Linear> projections);

    const std::map<BranchId, Linear>& projections() const { return m_projections; }
    /// Differs for every instance, even one at the address of an earlier one.
    std::uint64_t serial() const { return m_serial; }
    std::int64_t bytes() const;
    /// Shares the other weights. Throws InputError if these were made for another model.
    std::shared_ptr<const Model> appliedTo(const Model& model) const;

private:
    /// Tells the model's weights from any other's.
    Matrix m_mark;
    std::map<BranchId, Linear> m_projections;
    std::uint64_t m_serial;
};

} // namespace headscope
