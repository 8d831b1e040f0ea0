#include "engine/model/runtime.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <ATen/Parallel.h>
#include <c10/util/Exception.h>
#include <cstdlib>
#include <malloc.h>
#include <omp.h>
#include <torch/cuda.h>

namespace headscope {
namespace {

/// By default glibc hands every large block back to the kernel, so each activation would fault its pages in anew.
void keepFreedMemory() {
    constexpr int mebibyte = 1 << 20;
    mallopt(M_MMAP_THRESHOLD, 32 * mebibyte);
    mallopt(M_TRIM_THRESHOLD, 256 * mebibyte);
    mallopt(M_TOP_PAD, 64 * mebibyte);
}

/// oneDNN compiles a bf16 product for each shape, and packed batches seldom repeat one. Its default of a thousand
/// cached kernels, strewn among the activations, fragments the heap by gigabytes. This runs before there are threads.
[[gnu::constructor]] void cacheFewKernels() {
    for (const char* name : {"ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"})
        setenv(name, "16", /*replace=*/0);
}

} // namespace

void configureRuntime(int threads) {
    // Each thread adopts this number when it first computes.
    if (threads > 0)
        at::set_num_threads(threads);
    keepFreedMemory();
}

void releaseWorkerThreads() {
    omp_pause_resource_all(omp_pause_soft);
}

std::string resolveDevice(const std::string& requested, int localRank) {
    if (requested == "cpu")
        return requested;
    const int available = static_cast<unsigned char>(torch::cuda::device_count());
    if (available > 0 && (requested == "auto" || requested == "cuda"))
        return concat("cuda:", localRank % available);
    if (requested == "auto")
        return "cpu";
    const auto parts = split(requested == "cuda" ? "cuda:0" : requested, ':');
    const int index = parts.size() == 2 && parts[0] == "cuda" ? parseInteger(parts[1]).value_or(-1) : -1;
    if (index < 0)
        throw InputError("'", requested, "' is not a device. Use auto, cpu, cuda or cuda:N.");
    if (index >= available)
        throw InputError("There is no device ", requested, ": LibTorch sees ", available, " CUDA devices. Use cpu, ",
                         "or check the NVIDIA driver and run the set-up with HEADSCOPE_CUDA=1.");
    return concat("cuda:", index);
}

bool isOutOfMemory(const std::exception& error) {
    return dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr ||
           dynamic_cast<const std::bad_alloc*>(&error) != nullptr ||
           std::string_view(error.what()).find("DefaultCPUAllocator") != std::string_view::npos;
}

} // namespace headscope
