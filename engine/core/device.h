#pragma once

#include <array>
#include <string>
#include <vector>

namespace headscope {

/// Of the weight matrices and their products. Residual streams, norms, attention and sums are always fp32.
enum class Precision { Fp32, Bf16, Fp16 };

inline constexpr std::array precisions{Precision::Fp32, Precision::Bf16, Precision::Fp16};

inline std::string_view precisionName(Precision precision) {
    return precision == Precision::Fp32 ? "fp32" : precision == Precision::Bf16 ? "bf16" : "fp16";
}

struct ComputeDevice {
    /// "cpu" or "cuda:N".
    std::string name;
    /// Those that it has instructions for. Others are emulated, slowly.
    std::vector<Precision> precisions;
};

} // namespace headscope
