#pragma once

#include "engine/model/forcedbatch.h"

#include <deque>

namespace headscope {

class Gates;
class Teacher;

/// The examples of one forward and backward pass.
struct MicroBatch {
    std::vector<Item> items;
    /// For each item. It decides the item's dropout and gate noise, whatever batch or rank it is in.
    std::vector<std::uint64_t> keys;
    /// Holds the sources that were varied for this pass.
    std::deque<Encoding> variedSources;
};

/// The loss of a model in training, and its gradient: the label-smoothed cross-entropy, or how far it is from a
/// teacher.
class Objective {
public:
    struct Options {
        WeightScope scope = WeightScope::Whole;
        double dropout = 0;
        double labelSmoothing = 0;
        bool isMixed = false;
        std::uint64_t seed = 0;
        /// Null, or one that outlives the objective.
        const Teacher* teacher = nullptr;
    };

    /// `parameters` replace that part of `base`, unless there are none.
    Objective(std::shared_ptr<const Model> base, NamedTensors parameters, const Options& options);

    /// Adds the gradient of `weight` times the summed loss to the parameters' and the gates'. Returns that sum for
    /// the outputs alone, unsmoothed and unweighted. `gates` may be null.
    double accumulate(const MicroBatch& batch, double weight, const Gates* gates, int step,
                      const Cancellation& cancellation) const;
    /// The summed divergence from the teacher. It adds to no gradient.
    double divergenceOn(const std::vector<Item>& items, const Cancellation& cancellation) const;

private:
    std::shared_ptr<const Model> currentModel() const;
    /// Of `weight` times the summed loss of these rows' outputs, which is added to `loss`. `taught` has the teacher's
    /// states, if there is one.
    Tensor gradientAt(const Model& model, const Tensor& states, const TokenIds& targets, const Tensor& taught,
                      double weight, Tensor& loss) const;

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
