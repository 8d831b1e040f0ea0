#pragma once

#include <exception>
#include <string>

namespace headscope {

/// Process-wide settings, made before any job runs. Zero threads leaves LibTorch's one per core.
void configureRuntime(int threads);

/// Ends the OpenMP workers that the calling thread has started. While a second team exists, even an idle one,
/// OpenMP puts the engine's workers to sleep between operations.
void releaseWorkerThreads();

/// Turns "auto", "cpu", "cuda" or "cuda:N" into a device that exists. Throws InputError.
std::string resolveDevice(const std::string& requested);

/// On the CPU this is thrown only under a limit such as `ulimit -v`; otherwise the kernel kills the process.
bool isOutOfMemory(const std::exception& error);

} // namespace headscope
