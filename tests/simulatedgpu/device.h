#pragma once

#include <c10/core/Allocator.h>

/// A device of LibTorch's that is not the CPU, for testing the GPU's code without one. Preloading this library makes
/// "simulated" a device. docs/building.md says what it checks.
namespace headscope::simulated {

inline constexpr auto deviceType = c10::DeviceType::PrivateUse1;

c10::Allocator* allocator();

} // namespace headscope::simulated
