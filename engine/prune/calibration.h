#pragma once

#include "engine/jobs/stage.h"
#include "engine/model/forcedbatch.h"

namespace headscope {

class Run;
class Workspace;

/// How much the original model's predictions feel one branch's output.
struct BranchSensitivity {
    /// [tokens, 1]: the root of each token's weight in a regression, in the order of the items.
    Tensor rowScales;
    /// [width, a few]: random mixtures of the gradients, along which an error is worth measuring.
    Tensor directions;
};

/// The text that refitting learns from, and how much each of its tokens matters.
class Calibration {
public:
    explicit Calibration(std::shared_ptr<Workspace> data);

    /// Comes before all else.
    Steps prepare(const Stage& stage);

    /// Widened.
    const std::shared_ptr<const Model>& model() const { return m_model; }
    std::uint64_t seed() const;
    /// As in "800 examples of train.tsv".
    std::string description() const;
    const std::vector<Item>& items() const { return m_items; }
    /// The number of rows that the items before `item` have in that branch.
    std::int64_t firstRow(std::size_t item, BranchId branch) const;
    const BranchSensitivity& sensitivity(BranchId branch) const { return m_sensitivities.at(branch); }
    /// Hands `work` the items from `first` on, and before `end`, whose gradients one step can take, and returns their
    /// number. If memory runs out it tries again with fewer, so `work` must leave no trace when it throws.
    std::size_t workOnBatch(std::size_t first, std::size_t end,
                            const std::function<void(const std::vector<Item>&)>& work) const;
    /// Heads whose output weights are all zero. They stay so.
    const HeadMask& silent() const { return m_silent; }
    /// The features of the branch's hidden state that the cut leaves, then its bias's, if it has one.
    std::vector<std::int64_t> featuresLeftBy(const Cut& cut, BranchId branch) const;

private:
    Steps gatherItems(const Stage& stage);
    void probe(const std::vector<Item>& items, const Pass& pass);

    std::shared_ptr<Workspace> m_data;
    std::shared_ptr<const Model> m_model;
    /// Holds the translations that stand in for references.
    std::shared_ptr<Run> m_dense;
    std::vector<Item> m_items;
    /// For the input stack and for the last one, where each item's rows begin; then where they end.
    std::vector<std::int64_t> m_sourceRows{0};
    std::vector<std::int64_t> m_lastStackRows{0};
    std::map<BranchId, BranchSensitivity> m_sensitivities;
    HeadMask m_silent;
};

/// With a column of ones after it, if the projection has a bias.
Tensor withIntercept(const Tensor& hidden, const Linear& projection);

} // namespace headscope
