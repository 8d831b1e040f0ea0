#pragma once

#include <array>
#include <string>
#include <vector>

namespace headscope {

/// Of the weight matrices and their products. A GPU keeps the residual stream in half precision too.
enum class Precision { Fp32, Bf16, Fp16, Int8 };

inline constexpr std::array precisions{Precision::Fp32, Precision::Bf16, Precision::Fp16, Precision::Int8};

inline std::string_view precisionName(Precision precision) {
    constexpr std::array names{"fp32", "bf16", "fp16", "int8"};
    return names.at(static_cast<std::size_t>(precision));
}

struct ComputeDevice {
    /// "cpu" or "cuda:N".
    std::string name;
    /// Those that it has instructions for.
    std::vector<Precision> precisions;
};

} // namespace headscope
