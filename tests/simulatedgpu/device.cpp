#include "tests/simulatedgpu/device.h"

#include <ATen/detail/PrivateUse1HooksInterface.h>
#include <c10/core/CPUAllocator.h>
#include <c10/core/CachingDeviceAllocator.h>
#include <c10/core/impl/DeviceGuardImplInterface.h>

#include <atomic>
#include <cstring>

namespace headscope::simulated {
namespace {

const c10::Device device(deviceType, 0);

std::size_t setting(const char* name, std::size_t fallback) {
    const char* value = std::getenv(name);
    return value ? std::stoull(value) : fallback;
}

const std::size_t reportedBytes = setting("SIMULATED_GPU_REPORTED_BYTES", std::size_t{8} << 30);
/// May be less than is reported, as when another program takes some.
const std::size_t realBytes = setting("SIMULATED_GPU_BYTES", reportedBytes);

std::atomic<std::size_t> usedBytes = 0;
std::atomic<bool> isInitialised = false;

struct Block {
    /// Filled with NaN, so that reading what was never written shows.
    explicit Block(std::size_t size) : bytes(size, 0xff) {
        counts().peakBytes = std::max(counts().peakBytes.load(), usedBytes += size);
    }
    ~Block() { usedBytes -= bytes.size(); }
    Block(const Block&) = delete;
    Block& operator=(const Block&) = delete;

    std::vector<unsigned char> bytes;
};

struct Allocator : c10::DeviceAllocator {
    c10::DataPtr allocate(std::size_t size) override {
        // As CUDA says that its context does not fit.
        TORCH_CHECK(realBytes > 0, "CUDA error: out of memory");
        isInitialised = true;
        if (usedBytes + size > realBytes) {
            std::fputs("simulated GPU: out of memory\n", stderr);
            C10_THROW_ERROR(OutOfMemoryError, "The simulated GPU is out of memory.");
        }
        auto* block = new Block(size);
        return {block->bytes.data(), block, [](void* context) { delete static_cast<Block*>(context); }, device};
    }
    void copy_data(void* to, const void* from, std::size_t size) const override { std::memcpy(to, from, size); }
    std::pair<std::size_t, std::size_t> getMemoryInfo(c10::DeviceIndex) override {
        return {reportedBytes - usedBytes, reportedBytes};
    }
    c10::CachingDeviceAllocator::DeviceStats getDeviceStats(c10::DeviceIndex) override {
        TORCH_CHECK(isInitialised, "As with CUDA, there are no statistics before the device is initialised.");
        return {};
    }

    bool initialized() override { return isInitialised; }
    void emptyCache(c10::MempoolId_t) override {}
    void recordStream(const c10::DataPtr&, c10::Stream) override {}
    void resetAccumulatedStats(c10::DeviceIndex) override {}
    void resetPeakStats(c10::DeviceIndex) override {}
};

/// One device with one stream, whose work is done as soon as it is asked for.
struct Guard : c10::impl::NoOpDeviceGuardImpl<deviceType> {
    c10::Device exchangeDevice(c10::Device) const override { return device; }
    c10::Device getDevice() const override { return device; }
    c10::Stream getStream(c10::Device) const noexcept override { return c10::Stream(c10::Stream::DEFAULT, device); }
    c10::Stream getDefaultStream(c10::Device) const override { return getStream(device); }
    c10::Stream exchangeStream(c10::Stream) const noexcept override { return getStream(device); }
    void record(void**, const c10::Stream&, c10::DeviceIndex, c10::EventFlag) const override {}
    void block(void*, const c10::Stream&) const override {}
};

struct Hooks : at::PrivateUse1HooksInterface {
    void init() const override { isInitialised = true; }
    bool isBuilt() const override { return true; }
    bool isAvailable() const override { return true; }
    bool hasPrimaryContext(c10::DeviceIndex) const override { return true; }
    c10::Allocator* getPinnedMemoryAllocator() const override { return c10::GetCPUAllocator(); }
};

const bool isRegistered = [] {
    c10::register_privateuse1_backend("simulated");
    c10::SetAllocator(deviceType, allocator());
    c10::impl::registerDeviceGuard(deviceType, new Guard);
    at::RegisterPrivateUse1HooksInterface(new Hooks);
    return true;
}();

} // namespace

c10::Allocator* allocator() {
    static auto* const instance = new Allocator;
    return instance;
}

int capability() {
    return static_cast<int>(setting("SIMULATED_GPU_CAPABILITY", 90));
}

Counts::~Counts() {
    std::fprintf(stderr, "simulated GPU: %d attentions, %d unfused, %d waits, %d conversions, %zu bytes\n",
                 attentions.load(), unfused.load(), waits.load(), conversions.load(), peakBytes.load());
}

Counts& counts() {
    static Counts instance;
    return instance;
}

} // namespace headscope::simulated

// What Headscope asks of NVIDIA's driver.
extern "C" {

int cuInit(unsigned) {
    return 0;
}

int cuDeviceGet(int* device, int index) {
    *device = index;
    return 0;
}

int cuDeviceGetAttribute(int* value, int attribute, int) {
    constexpr int major = 75;
    *value = attribute == major ? headscope::simulated::capability() / 10 : headscope::simulated::capability() % 10;
    return 0;
}
}
