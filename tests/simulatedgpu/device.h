#pragma once

#include <ATen/core/Tensor.h>
#include <atomic>
#include <c10/core/Allocator.h>

/// A device of LibTorch's that is not the CPU, for testing the GPU's code without one. Preloading this library makes
/// "simulated" a device. docs/building.md says what it checks.
namespace headscope::simulated {

inline constexpr auto deviceType = c10::DeviceType::PrivateUse1;

c10::Allocator* allocator();
/// As 75 for 7.5.
int capability();

/// Printed when the program ends.
struct Counts {
    Counts() = default;
    Counts(const Counts&) = delete;
    Counts& operator=(const Counts&) = delete;
    ~Counts();

    std::atomic<int> attentions = 0;
    /// Those for which CUDA has no fused kernel, and would hold all weights.
    std::atomic<int> unfused = 0;
    /// From the first attention on, so that loading is left out.
    std::atomic<int> waits = 0;
    std::atomic<int> conversions = 0;
    std::atomic<std::size_t> peakBytes = 0;
};

Counts& counts();

/// The same memory, as the CPU sees it.
at::Tensor onHost(const at::Tensor& tensor);
/// Spoils the result if the operator is the one that is to be faulty.
void applyFault(const std::string& name, const at::Tensor& result);

} // namespace headscope::simulated
