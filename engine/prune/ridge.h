#pragma once

#include "engine/model/tensor.h"

namespace headscope {

/// The sums from which a linear regression is solved. Sums of different rows merge.
class NormalEquations {
public:
    NormalEquations(std::int64_t inputs, std::int64_t outputs, at::Device device);

    /// `x` is [rows, inputs] and `y` [rows, outputs].
    void add(const Tensor& x, const Tensor& y);
    /// x'x
    Tensor gram() const;
    /// x'y
    const Tensor& products() const { return m_products; }

private:
    /// Only the blocks on and above the diagonal.
    Tensor m_upperGram;
    Tensor m_products;
};

/// Solves (gram + penalty * scale) w = products. An input's scale is the mean of its own entry on the diagonal and
/// the median one: neither the few huge features of some models nor those that are seldom active set the others'.
class Ridge {
public:
    /// Raises the penalty where rounding leaves the matrix indefinite.
    Ridge(const Tensor& gram, double penalty);

    Tensor solve(const Tensor& products) const;
    Tensor inverse() const;
    /// The lower triangle of the Cholesky factorisation.
    const Tensor& factor() const { return m_factor; }

private:
    Tensor m_factor;
};

/// For regressing one head's outputs on other heads', where there is no noise to fit.
inline constexpr double slightPenalty = 0.003;

/// The squared error of weights `w` on the rows of these sums, less that of zero weights.
double changeInError(const Tensor& gram, const Tensor& products, const Tensor& w);

} // namespace headscope
