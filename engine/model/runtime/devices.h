#pragma once

#include "engine/core/device.h"

#include <cstdint>
#include <exception>

/// Which devices there are, and what each can do.
namespace headscope {

/// The GPUs that LibTorch has kernels for, then the CPU. The first call starts the driver, which can take a second.
std::vector<ComputeDevice> availableDevices();
/// Turns "auto", "cpu", "cuda" or "cuda:N" into a device that has passed a trial. Throws InputError.
/// Where no number is given, the ranks on one machine take its GPUs in turn.
std::string resolveDevice(const std::string& requested, int localRank = 0);
/// The cause and the remedy, given that "auto" is the CPU. Empty on a machine without a GPU.
std::string whyGpuIsUnused();

/// Whether a device that exists has instructions for it.
bool isNative(Precision precision, const std::string& device);
/// For a checkpoint whose own is `stored`.
Precision defaultPrecision(Precision stored, const std::string& device);
bool hasFlashAttention(const std::string& device);

/// In bytes.
std::int64_t freeMemoryOn(const std::string& device);
/// Hands back to a GPU's driver what LibTorch keeps for reuse, since CUDA's libraries allocate on their own.
void releaseSpareMemory(const std::string& device);
/// On the CPU this is thrown only under a limit such as `ulimit -v`; otherwise the kernel kills the process.
bool isOutOfMemory(const std::exception& error);

} // namespace headscope
