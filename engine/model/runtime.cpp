#include "engine/model/runtime.h"

#include "engine/core/errors.h"
#include "engine/core/freememory.h"
#include "engine/core/strings.h"
#include "engine/model/cudasupport.h"
#include "engine/model/tensormemory.h"

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/util/Exception.h>
#include <cstdlib>
#include <omp.h>
#include <torch/cuda.h>

namespace headscope {
namespace {

/// oneDNN compiles a bf16 product for each shape, and packed batches seldom repeat one. Its default of a thousand
/// cached kernels, strewn among the activations, fragments the heap by gigabytes. This runs before there are threads.
[[gnu::constructor]] void cacheFewKernels() {
    for (const char* name : {"ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"})
        setenv(name, "16", /*replace=*/0);
}

int gpuCount() {
    return static_cast<unsigned char>(torch::cuda::device_count());
}

bool cpuHasBf16() {
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx512bf16");
#else
    return false;
#endif
}

} // namespace

void configureRuntime(int threads) {
    // Each thread adopts this number when it first computes.
    if (threads > 0)
        at::set_num_threads(threads);
    reuseTensorMemory();
    loadCudaLibraries();
}

void releaseWorkerThreads() {
    omp_pause_resource_all(omp_pause_soft);
}

std::vector<ComputeDevice> availableDevices() {
    std::vector<ComputeDevice> devices(gpuCount() + 1, {"cpu"});
    for (int index = 0; index < gpuCount(); ++index)
        devices[index].name = concat("cuda:", index);
    for (auto& device : devices)
        for (const auto precision : precisions)
            if (isNative(precision, device.name))
                device.precisions.push_back(precision);
    return devices;
}

std::string resolveDevice(const std::string& requested, int localRank) {
    if (requested == "cpu")
        return requested;
    // A backend that was loaded into LibTorch from outside, as the tests' simulated GPU is.
    if (const auto plugged = c10::get_privateuse1_backend();
        c10::is_privateuse1_backend_registered() && (requested == plugged || requested == plugged + ":0"))
        return plugged + ":0";
    const int available = gpuCount();
    if (available > 0 && (requested == "auto" || requested == "cuda"))
        return concat("cuda:", localRank % available);
    if (requested == "auto")
        return "cpu";
    const auto parts = split(requested == "cuda" ? "cuda:0" : requested, ':');
    const int index = parts.size() == 2 && parts[0] == "cuda" ? parseInteger(parts[1]).value_or(-1) : -1;
    if (index < 0)
        throw InputError("'", requested, "' is not a device. Use auto, cpu, cuda or cuda:N.");
    if (index >= available) {
        const auto why = whyGpuIsUnused();
        throw InputError("There is no device ", requested, ": LibTorch sees ", available, " CUDA devices. ",
                         why.empty() ? "Use auto or cpu." : why);
    }
    return concat("cuda:", index);
}

bool isNative(Precision precision, const std::string& device) {
    return device != "cpu" || precision == Precision::Fp32 || (precision == Precision::Bf16 && cpuHasBf16());
}

std::int64_t freeMemoryOn(const std::string& device) {
    const c10::Device gpu(device);
    if (gpu.is_cpu())
        return freeMemory();
    // The allocator has no statistics until the device has been used.
    at::globalContext().lazyInitDevice(gpu.type());
    auto* allocator = c10::getDeviceAllocator(gpu.type());
    // The driver counts what LibTorch has kept for reuse as taken.
    const auto statistics = allocator->getDeviceStats(gpu.index());
    return static_cast<std::int64_t>(allocator->getMemoryInfo(gpu.index()).first) +
           statistics.reserved_bytes.front().current - statistics.allocated_bytes.front().current;
}

bool isOutOfMemory(const std::exception& error) {
    return dynamic_cast<const c10::OutOfMemoryError*>(&error) != nullptr ||
           dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
}

} // namespace headscope
