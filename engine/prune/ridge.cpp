#include "engine/prune/ridge.h"

#include <ATen/ops/cholesky_inverse.h>
#include <ATen/ops/linalg_cholesky_ex.h>
#include <ATen/ops/linalg_solve_triangular.h>
#include <ATen/ops/zeros.h>

namespace headscope {
namespace {

constexpr std::int64_t blockSize = 256;
constexpr int mostAttempts = 8;

} // namespace

NormalEquations::NormalEquations(std::int64_t inputs, std::int64_t outputs, at::Device device)
    : m_upperGram(at::zeros({inputs, inputs}, device)), m_products(at::zeros({inputs, outputs}, device)) {}

void NormalEquations::add(const Tensor& x, const Tensor& y) {
    const auto columns = x.t();
    for (std::int64_t first = 0; first < x.size(1); first += blockSize)
        m_upperGram.slice(0, first, first + blockSize)
            .slice(1, first)
            .addmm_(columns.slice(0, first, first + blockSize), x.slice(1, first));
    m_products.addmm_(columns, y);
}

Tensor NormalEquations::gram() const {
    return m_upperGram.triu().add_(m_upperGram.triu(1).t());
}

Ridge::Ridge(const Tensor& gram, double penalty) {
    requireFinite(gram);
    const auto own = gram.diagonal();
    // The mean keeps the scale positive where most inputs are never active, and 1 where none is.
    auto scale = (own + own.median()) / 2 + own.mean() * 1e-6;
    scale.masked_fill_(scale == 0, 1);
    for (int attempt = 0; attempt < mostAttempts; ++attempt, penalty *= 10) {
        auto damped = gram.clone();
        damped.diagonal().add_(scale, penalty);
        // Its transpose is the same matrix, in the order in which LAPACK wants it.
        const auto [factor, failure] = at::linalg_cholesky_ex(damped.t());
        m_factor = factor;
        if (failure.item<int>() == 0)
            return;
    }
    throw std::runtime_error("The regression for an output projection has no solution.");
}

Tensor Ridge::solve(const Tensor& products) const {
    return at::linalg_solve_triangular(m_factor.t(), at::linalg_solve_triangular(m_factor, products, false), true);
}

Tensor Ridge::inverse() const {
    return at::cholesky_inverse(m_factor);
}

double changeInError(const Tensor& gram, const Tensor& products, const Tensor& w) {
    return ((gram.mm(w) - 2 * products) * w).sum(at::kDouble).item<double>();
}

} // namespace headscope
