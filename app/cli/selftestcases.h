#pragma once

#include <filesystem>
#include <vector>

namespace headscope::cli {

/// A command whose answer on a device must be the CPU's.
struct SelfTestCase {
    std::string name;
    /// An argument that begins with "@" is a path in a folder that belongs to the device.
    std::vector<std::string> arguments;
    /// Added on the device only.
    std::vector<std::string> deviceArguments;
    /// Relative to a number's size, or to 1 if it is smaller.
    double tolerance = 1e-3;
};

/// Every job, on the tiny checkpoints in `fixtures`. Later cases read what earlier ones wrote.
std::vector<SelfTestCase> selfTestCases(const std::filesystem::path& fixtures, const std::filesystem::path& scratch);

} // namespace headscope::cli
