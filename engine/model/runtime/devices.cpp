#include "engine/model/runtime/devices.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/io/freememory.h"
#include "engine/model/kernels/instructionsets.h"
#include "engine/model/runtime/cudasupport.h"
#include "engine/model/tensor.h"

#include <ATen/Context.h>
#include <ATen/Version.h>
#include <ATen/ops/ones.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/util/Exception.h>
#include <torch/cuda.h>

namespace headscope {
namespace {

/// The first with bf16 and with FlashAttention.
constexpr int ampere = 80;

struct Gpu {
    std::string name;
    /// As computeCapability() gives it.
    int capability = 0;
};

const std::vector<Gpu>& visibleGpus() {
    static const auto gpus = [] {
        // A backend that was loaded into LibTorch from outside, as the tests' simulated GPU is.
        if (c10::is_privateuse1_backend_registered())
            return std::vector<Gpu>{{c10::get_privateuse1_backend() + ":0", computeCapability(0)}};
        std::vector<Gpu> found(static_cast<unsigned char>(torch::cuda::device_count()));
        for (int index = 0; index < std::ssize(found); ++index)
            found[index] = {concat("cuda:", index), computeCapability(index)};
        return found;
    }();
    return gpus;
}

int capabilityOf(const std::string& device) {
    const auto found = std::ranges::find(visibleGpus(), device, &Gpu::name);
    return found == visibleGpus().end() ? 0 : found->capability;
}

/// Empty unless the card is older than all of LibTorch's kernels.
std::string ageFault(const Gpu& gpu) {
    static const int lowest = lowestCapabilityIn(at::show_config());
    if (gpu.capability == 0 || gpu.capability >= lowest)
        return {};
    return concat(gpu.name, " has compute capability ", gpu.capability / 10, '.', gpu.capability % 10,
                  ", and this PyTorch has kernels from ", lowest / 10, '.', lowest % 10,
                  " on. Build with one for an older CUDA.");
}

/// Empty if the card works. Trying it creates its context and cuBLAS's, while there is most room for them.
std::string faultOf(const Gpu& gpu) {
    if (auto fault = ageFault(gpu); !fault.empty())
        return fault;
    try {
        const auto square = at::ones({2, 2}, at::TensorOptions(at::Device(gpu.name)));
        toFloats(square.mm(square));
        return {};
    } catch (const c10::Error& error) {
        const std::string message = error.what_without_backtrace();
        return isOutOfMemory(error) ? gpu.name + " is full. Stop the programs that nvidia-smi lists on it."
                                    : concat(gpu.name, " cannot run (", message.substr(0, message.find('\n')), ").");
    }
}

bool cpuHasBf16() {
#if defined(__x86_64__)
    return __builtin_cpu_supports("avx512bf16");
#else
    return false;
#endif
}

} // namespace

std::vector<ComputeDevice> availableDevices() {
    std::vector<ComputeDevice> devices;
    for (const auto& gpu : visibleGpus())
        if (ageFault(gpu).empty())
            devices.push_back({gpu.name});
    devices.push_back({"cpu"});
    for (auto& device : devices)
        for (const auto precision : precisions)
            if (isNative(precision, device.name))
                device.precisions.push_back(precision);
    return devices;
}

std::string resolveDevice(const std::string& requested, int localRank) {
    if (requested == "cpu")
        return requested;
    auto candidates = visibleGpus();
    std::erase_if(candidates, [&requested](const Gpu& gpu) {
        return requested != "auto" && requested != gpu.name && !gpu.name.starts_with(requested + ':');
    });
    // Old cards go last, so that they take no rank's turn.
    const auto old = std::ranges::stable_partition(candidates, [](const Gpu& gpu) { return ageFault(gpu).empty(); });
    if (const auto usable = old.begin() - candidates.begin(); usable > 0)
        std::rotate(candidates.begin(), candidates.begin() + localRank % usable, old.begin());
    std::vector<std::string> faults;
    for (const auto& gpu : candidates)
        if (faults.emplace_back(faultOf(gpu)).empty())
            return gpu.name;
    if (requested == "auto")
        return "cpu";
    if (!faults.empty())
        throw InputError(join(faults, " "), " Or use auto or cpu.");
    const auto parts = split(requested == "cuda" ? "cuda:0" : requested, ':');
    if (parts.size() != 2 || parts[0] != "cuda" || parseInteger(parts[1]).value_or(-1) < 0)
        throw InputError("'", requested, "' is not a device. Use auto, cpu, cuda or cuda:N.");
    const auto why = visibleGpus().empty() ? whyCudaSeesNoGpu() : "";
    throw InputError("There is no device ", requested, ": LibTorch sees ", visibleGpus().size(), " CUDA devices. ",
                     why.empty() ? "Use auto or cpu." : why);
}

std::string whyGpuIsUnused() {
    if (visibleGpus().empty())
        return whyCudaSeesNoGpu();
    std::string why = "This machine's GPU is unused.";
    for (const auto& gpu : visibleGpus())
        why += ' ' + faultOf(gpu);
    return why;
}

bool isNative(Precision precision, const std::string& device) {
    const bool isCpu = device == "cpu";
    switch (precision) {
    case Precision::Fp32: return true;
    case Precision::Bf16: return isCpu ? cpuHasBf16() : capabilityOf(device) >= ampere;
    case Precision::Fp16: return !isCpu;
    case Precision::Int8: return isCpu && !kernels::instructionSets().empty();
    }
    throw std::logic_error("unknown precision");
}

Precision defaultPrecision(Precision stored, const std::string& device) {
    // fp16 is no substitute for bf16, whose range such a model may need.
    return device != "cpu" && isNative(stored, device) ? stored : Precision::Fp32;
}

bool hasFlashAttention(const std::string& device) {
    return device != "cpu" && capabilityOf(device) >= ampere;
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

void releaseSpareMemory(const std::string& device) {
    if (const c10::Device gpu(device); !gpu.is_cpu())
        c10::getDeviceAllocator(gpu.type())->emptyCache();
}

bool isOutOfMemory(const std::exception& error) {
    if (dynamic_cast<const c10::OutOfMemoryError*>(&error) || dynamic_cast<const std::bad_alloc*>(&error))
        return true;
    const auto* own = dynamic_cast<const c10::Error*>(&error);
    return own && meansOutOfMemory(own->what_without_backtrace());
}

} // namespace headscope
