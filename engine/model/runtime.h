#pragma once

#include "engine/core/device.h"

#include <cstdint>
#include <exception>

namespace headscope {

/// Process-wide settings, made before any job runs. Zero threads leaves LibTorch's one per core.
void configureRuntime(int threads);

/// Ends the OpenMP workers that the calling thread has started. While a second team exists, even an idle one,
/// OpenMP puts the engine's workers to sleep between operations.
void releaseWorkerThreads();

/// The GPUs, then the CPU. The first call starts the driver, which can take a second.
std::vector<ComputeDevice> availableDevices();
/// Turns "auto", "cpu", "cuda" or "cuda:N" into a device that exists. Throws InputError.
/// Where no number is given, the ranks on one machine take its GPUs in turn.
std::string resolveDevice(const std::string& requested, int localRank = 0);
/// Whether a device that exists has instructions for it.
bool isNative(Precision precision, const std::string& device);
/// In bytes.
std::int64_t freeMemoryOn(const std::string& device);

/// On the CPU this is thrown only under a limit such as `ulimit -v`; otherwise the kernel kills the process.
bool isOutOfMemory(const std::exception& error);

} // namespace headscope
