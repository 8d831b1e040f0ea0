#pragma once

#include "engine/core/device.h"

#include <filesystem>
#include <optional>
#include <vector>

namespace headscope::cli {

/// A command whose answer on a device must be the CPU's.
struct SelfTestCase {
    std::string name;
    /// An argument that begins with "@" is a path in a folder that belongs to the device.
    std::vector<std::string> arguments;
    /// On the device. The CPU answers in fp32.
    Precision precision = Precision::Fp32;
    /// Relative to a number's size, or to 1 if it is smaller.
    double tolerance = 1e-3;
    /// The part of the answer that is compared, as a JSON pointer. Unset: the job only has to run.
    std::optional<std::string> compared = "";
};

/// Every job that runs in that precision, on the tiny checkpoints in `fixtures`; without one, those of fp32 and a few
/// of each other. Later cases read what earlier ones wrote.
std::vector<SelfTestCase> selfTestCases(const std::filesystem::path& fixtures, const std::filesystem::path& scratch,
                                        std::optional<Precision> precision);

} // namespace headscope::cli
