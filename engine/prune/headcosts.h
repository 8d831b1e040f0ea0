#pragma once

#include "engine/model/tensor.h"

#include <map>

namespace headscope {

/// What each of a layer's heads would cost to remove, if the others then took over as much of its work as a regression
/// lets them. The cost is the square of the gradient times the part of its output that they cannot predict on an
/// unseen token, summed over examples; with a FisherProbe's gradients that is in proportion to the KL divergence.
class HeadCosts {
public:
    struct Sample {
        /// [tokens, features]: the heads' outputs side by side, and perhaps a column of ones after them.
        Tensor outputs;
        /// [tokens, the heads' features]
        Tensor gradients;
        /// [tokens, 1]: the root of each token's weight in the regression.
        Tensor rowScales;
        /// [tokens], numbered from 0.
        Tensor exampleOfRow;
    };

    HeadCosts(const Sample& sample, std::int64_t headSize);

    /// By place among the outputs, for the heads that are left.
    const std::map<std::int64_t, double>& costs() const { return m_costs; }
    /// The others take over its work, and so cost more or less than before.
    void remove(std::int64_t head);

private:
    /// Of one head's outputs on those of the others that are left.
    struct Regression {
        Tensor missed;
        Tensor leverages;
    };

    Tensor columnsOf(const Tensor& matrix, std::int64_t head) const {
        return matrix.narrow(1, head * m_headSize, m_headSize);
    }
    Tensor inverseOfBlock(std::int64_t head) const;
    Regression regressionOf(std::int64_t head) const;
    void measure();

    std::int64_t m_headSize;
    std::int64_t m_examples = 0;
    Tensor m_exampleOfRow;
    Tensor m_rowWeights;
    /// Each row's share in its own prediction, in a regression on all the heads that are left.
    Tensor m_leverages;
    /// The inverse of the outputs' Gram matrix, over the heads' features.
    Tensor m_precision;
    /// The outputs times that inverse. A head's columns, times the inverse of its block, are what the others miss.
    Tensor m_whitened;
    Tensor m_gradients;
    std::map<std::int64_t, double> m_costs;
};

} // namespace headscope
