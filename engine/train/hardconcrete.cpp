#include "engine/train/hardconcrete.h"

#include "engine/core/hashing.h"

namespace headscope::hardconcrete {
namespace {

constexpr double temperature = 0.33;
constexpr double lowest = -0.1;
constexpr double highest = 1.1;
constexpr double margin = 1e-6;

} // namespace

float noiseOf(std::uint64_t key) {
    const double uniform = margin + (1 - 2 * margin) * uniformOf(key);
    return static_cast<float>(std::log(uniform / (1 - uniform)));
}

Tensor draw(const Tensor& logOdds, const Tensor& noise) {
    return (((noise + logOdds) / temperature).sigmoid() * (highest - lowest) + lowest).clamp(0, 1);
}

Tensor openProbability(const Tensor& logOdds) {
    return (logOdds - temperature * std::log(-lowest / highest)).sigmoid();
}

double testValue(double logOdds) {
    return std::clamp((highest - lowest) / (1 + std::exp(-logOdds)) + lowest, 0.0, 1.0);
}

} // namespace headscope::hardconcrete
