#pragma once

#include <filesystem>
#include <optional>
#include <string>

/// Reaching CUDA from a program that was linked without it, and saying why a GPU stands idle.
namespace headscope {

/// Starts the program anew on the LibTorch of headscope-add-cuda, if that is there and the program is not on it yet.
/// The CUDA half fits only the CPU half that was built with it.
void restartOnAddedLibTorch(char** arguments);
/// Loads LibTorch's CUDA half from where headscope-add-cuda puts it, if it is there. Call it before LibTorch is first
/// asked about devices.
void loadCudaLibraries();

struct GpuFacts {
    bool hasCard = false;
    bool hasDriver = false;
    bool hasLibraries = false;
    /// Why libraries that were found did not load.
    std::string loadError;
    /// CUDA_VISIBLE_DEVICES, if it is set.
    std::optional<std::string> visibleDevices;
};

/// Whether this folder of PCI devices lists a graphics or compute card of NVIDIA's.
bool listsNvidiaCard(const std::filesystem::path& pciDevices);
/// The cause and the remedy, given that LibTorch sees no CUDA device. Empty without a card.
std::string whyUnused(const GpuFacts& facts);
/// The same of this machine.
std::string whyCudaSeesNoGpu();

/// Of the device with that index, as 75 for 7.5. Zero if the driver does not say.
int computeCapability(int index);
/// The lowest that LibTorch has kernels for, from its description of its build. Zero if that names none.
int lowestCapabilityIn(std::string_view build);
/// Whether CUDA or one of its libraries says this when the card is full.
bool meansOutOfMemory(std::string_view message);

} // namespace headscope
