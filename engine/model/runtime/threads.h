#pragma once

#include <cstdint>
#include <functional>

/// How the threads that compute share their work, and their cores.
namespace headscope {

/// Calls `work` on runs of the parts until all are done. A thread that is held up takes fewer.
void shareOut(std::int64_t parts, const std::function<void(std::int64_t first, std::int64_t end)>& work);

/// Ends the OpenMP workers that the calling thread has started. While a second team exists, even an idle one,
/// OpenMP puts the engine's workers to sleep between operations.
void releaseWorkerThreads();

/// Waiting threads spin, which is fastest while each has a core. Where other programs keep them from their cores, this
/// makes them sleep instead. Their number stays, and so do the results. Call it between operations; it is cheap.
void adaptToOtherPrograms();
/// Whether they sleep at present.
bool isSharingCores();

} // namespace headscope
