#pragma once

#include "engine/model/forcedbatch.h"

namespace headscope {

class Gates;

/// The examples of one forward and backward pass.
struct MicroBatch {
    std::vector<Item> items;
    /// For each item. It decides the item's dropout and gate noise, whatever batch or rank it is in.
    std::vector<std::uint64_t> keys;
};

/// The label-smoothed cross-entropy of a model in training, and its gradient.
class Objective {
public:
    struct Options {
        WeightScope scope = WeightScope::Whole;
        double dropout = 0;
        double labelSmoothing = 0;
        bool isMixed = false;
        std::uint64_t seed = 0;
    };

    /// `parameters` replace that part of `base`, unless there are none.
    Objective(std::shared_ptr<const Model> base, NamedTensors parameters, const Options& options);

    /// Adds the gradient of `weight` times the summed loss to the parameters' and the gates'. Returns that sum,
    /// unsmoothed and unweighted. `gates` may be null.
    double accumulate(const MicroBatch& batch, double weight, const Gates* gates, int step,
                      const Cancellation& cancellation) const;

private:
    std::shared_ptr<const Model> currentModel() const;
    double backpropagate(const Model& model, const Tensor& states, const TokenIds& targets, double weight) const;

    std::shared_ptr<const Model> m_base;
    NamedTensors m_parameters;
    Options m_options;
    Tensor m_dropoutTable;
    /// Marian starts decoding from an embedding of zeros, and converters rely on that. Undefined for other models.
    Tensor m_startGradient;
};

/// Of the matrices in the stack's blocks.
std::int64_t weightCountOf(Stack stack);

} // namespace headscope
