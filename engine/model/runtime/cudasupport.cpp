#include "engine/model/runtime/cudasupport.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <dlfcn.h>
#include <fcntl.h>
#include <fstream>
#include <torch/version.h>
#include <unistd.h>

namespace headscope {
namespace {

namespace fs = std::filesystem;

constexpr auto cudaLibrary = "libtorch_cuda.so";

bool isCudaLoaded() {
    return dlopen(cudaLibrary, RTLD_LAZY | RTLD_NOLOAD) != nullptr;
}

/// The two halves of LibTorch must be of one release, so each release has its folder.
fs::path addedLibrary() {
    fs::path folder = environmentVariable("HEADSCOPE_CUDA_HOME");
    if (folder.empty()) {
        const auto data = environmentVariable("XDG_DATA_HOME");
        folder = (data.empty() ? fs::path(environmentVariable("HOME")) / ".local/share" : fs::path(data)) / "headscope";
    }
    return folder / concat("cuda-", TORCH_VERSION_MAJOR, '.', TORCH_VERSION_MINOR, '.', TORCH_VERSION_PATCH) /
           "torch/lib" / cudaLibrary;
}

const std::string& loadOnce() {
    static const auto error = []() -> std::string {
        std::error_code missing;
        const auto library = fs::canonical(addedLibrary(), missing);
        if (missing || isCudaLoaded())
            return {};
        if (dlopen(library.c_str(), RTLD_LAZY | RTLD_GLOBAL) == nullptr)
            return dlerror();
        // LibTorch loads these by name when it needs them, and would look beside its CPU half. The last needs a driver.
        for (const char* name : {"libtorch_cuda_linalg.so", "libcaffe2_nvrtc.so"})
            dlopen((library.parent_path() / name).c_str(), RTLD_LAZY);
        return {};
    }();
    return error;
}

std::string firstWordOf(const fs::path& file) {
    std::string word;
    std::ifstream(file) >> word;
    return word;
}

} // namespace

void restartOnAddedLibTorch(char** arguments) {
    // Marks the second start, and holds what the programs that this one starts should find in LD_PRELOAD.
    constexpr auto formerPreload = "HEADSCOPE_FORMER_PRELOAD";
    if (const char* former = std::getenv(formerPreload)) {
        setenv("LD_PRELOAD", former, /*replace=*/1);
        unsetenv(formerPreload);
        return;
    }
    std::error_code missing;
    const auto library = fs::canonical(addedLibrary(), missing);
    if (missing || isCudaLoaded())
        return;
    // LD_PRELOAD cannot hold a path with a space, so the folder is named by a descriptor that stays open.
    const auto folder = concat("/proc/self/fd/", open(library.parent_path().c_str(), O_PATH | O_DIRECTORY));
    const auto preload = environmentVariable("LD_PRELOAD");
    setenv(formerPreload, preload.c_str(), /*replace=*/1);
    setenv("LD_PRELOAD", concat(preload, ' ', folder, "/libtorch_cpu.so ", folder, "/libc10.so").c_str(),
           /*replace=*/1);
    execv(fs::read_symlink("/proc/self/exe").c_str(), arguments);
    throw std::system_error(errno, std::generic_category(), "Cannot start again on " + library.parent_path().string());
}

void loadCudaLibraries() {
    loadOnce();
}

bool listsNvidiaCard(const fs::path& pciDevices) {
    std::error_code unreadable;
    return std::ranges::any_of(fs::directory_iterator(pciDevices, unreadable), [](const auto& device) {
        return firstWordOf(device.path() / "vendor") == "0x10de" &&
               firstWordOf(device.path() / "class").starts_with("0x03");
    });
}

std::string whyUnused(const GpuFacts& facts) {
    if (!facts.hasCard && !facts.hasDriver)
        return {};
    const std::string opening = "This machine's NVIDIA GPU is unused: ";
    if (!facts.hasDriver)
        return opening + "NVIDIA's driver is not loaded. Install it, so that nvidia-smi lists the GPU.";
    if (!facts.loadError.empty())
        return concat(opening, "the CUDA libraries do not load (", facts.loadError, "). Run headscope-add-cuda again.");
    if (!facts.hasLibraries)
        return opening + "the CUDA libraries are not installed. Run headscope-add-cuda, or in a checkout the set-up " +
               "with HEADSCOPE_CUDA=1.";
    if (facts.visibleDevices)
        return concat(opening, "CUDA finds none with CUDA_VISIBLE_DEVICES='", *facts.visibleDevices,
                      "'. Unset that; if none shows still, update the driver.");
    return opening + "CUDA cannot start. Check that nvidia-smi lists the GPU, and that its driver is new enough for " +
           "this release of PyTorch: CUDA 13 needs 580 or later.";
}

std::string whyCudaSeesNoGpu() {
    std::error_code unreadable;
    GpuFacts facts{listsNvidiaCard("/sys/bus/pci/devices"), fs::exists("/proc/driver/nvidia/version", unreadable),
                   isCudaLoaded(), loadOnce()};
    if (const char* visible = std::getenv("CUDA_VISIBLE_DEVICES"))
        facts.visibleDevices = visible;
    return whyUnused(facts);
}

/// LibTorch tells this only through CUDA's headers, so the driver is asked.
int computeCapability(int index) {
    constexpr int majorAttribute = 75, minorAttribute = 76;
    dlopen("libcuda.so.1", RTLD_LAZY | RTLD_GLOBAL);
    const auto start = reinterpret_cast<int (*)(unsigned)>(dlsym(RTLD_DEFAULT, "cuInit"));
    const auto find = reinterpret_cast<int (*)(int*, int)>(dlsym(RTLD_DEFAULT, "cuDeviceGet"));
    const auto ask = reinterpret_cast<int (*)(int*, int, int)>(dlsym(RTLD_DEFAULT, "cuDeviceGetAttribute"));
    int device = 0, major = 0, minor = 0;
    const bool isKnown = start && find && ask && start(0) == 0 && find(&device, index) == 0 &&
                         ask(&major, majorAttribute, device) == 0 && ask(&minor, minorAttribute, device) == 0;
    return isKnown ? 10 * major + minor : 0;
}

int lowestCapabilityIn(std::string_view build) {
    constexpr std::string_view mark = "arch=compute_";
    int lowest = 0;
    for (auto place = build.find(mark); place != std::string_view::npos; place = build.find(mark, place + 1)) {
        int capability = 0;
        std::from_chars(build.data() + place + mark.size(), build.data() + build.size(), capability);
        lowest = lowest == 0 ? capability : std::min(lowest, capability);
    }
    return lowest;
}

bool meansOutOfMemory(std::string_view message) {
    // Handles are made on a thread's first use, and report a lack of room in several ways.
    constexpr std::array signs{"out of memory", "_STATUS_ALLOC_FAILED", "`cublasCreate(", "`cusolverDnCreate("};
    return std::ranges::any_of(signs, [&](const char* sign) { return message.find(sign) != std::string_view::npos; });
}

} // namespace headscope
