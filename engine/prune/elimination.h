#pragma once

#include "engine/model/tensor.h"

namespace headscope {

/// A projection that loses inputs while the others take over their work, as in Optimal Brain Surgeon.
class Elimination {
public:
    /// `gram` is that of its inputs, of which the last may be a constant that never goes. `weights` has a row for each
    /// of the others, and a column for each direction in which an error counts.
    Elimination(const Tensor& gram, const Tensor& weights);

    /// The squared error that losing these inputs adds. These two take the inputs' first numbers.
    double costOf(const std::vector<std::int64_t>& inputs) const;
    void remove(const std::vector<std::int64_t>& inputs);
    /// Removes some of the cheapest inputs one by one, and returns them in that order. None once all have gone.
    std::vector<std::int64_t> removeCheapest();

private:
    Tensor placesOf(const std::vector<std::int64_t>& inputs) const;

    /// The inputs that are left, ascending.
    std::vector<std::int64_t> m_left;
    /// Over those: the inverse of the Gram matrix, and the weights. They are in fp64, as errors add up over the steps.
    Tensor m_precision;
    Tensor m_weights;
};

} // namespace headscope
