#pragma once

#include <filesystem>
#include <string>

namespace headscope {

/// What the path of a test set stands for: "FILE", "FILE:PART", "owner/name[@revision]:PART", or the Hub's own
/// "hf://datasets/owner/name[@revision]/PART".
struct DataAddress {
    /// What is on the disk decides, so that a mistyped path is not taken to the Hub.
    explicit DataAddress(const std::filesystem::path& data);

    bool isOnHub() const { return !repository.empty(); }
    /// A spelling of a Hub data set that no working folder can change.
    std::string url() const;

    /// A file or a folder. Empty on the Hub.
    std::filesystem::path file;
    std::string repository;
    std::string revision;
    /// A split, "CONFIG:SPLIT", a file or a pattern of files within, a sheet, or a translator's name.
    std::string part;
};

} // namespace headscope
