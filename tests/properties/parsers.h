#pragma once

#include "engine/io/files.h"
#include "tests/properties/mutator.h"

#include <functional>
#include <map>

namespace headscope::test {

/// Sound input, and a way to use it.
struct Sample {
    std::string name;
    /// Contents by file name.
    std::map<std::string, std::string> files;
    /// Reads the files from a folder. Throws std::logic_error if what it gets breaks a promise.
    std::function<void(const fs::path& folder, Mutator& random)> use;
};

struct Parser {
    std::vector<Sample> (*samples)();
    /// Of a run without arguments: a few seconds' worth.
    std::uint64_t seeds;
};

const std::map<std::string, Parser>& parsers();

} // namespace headscope::test
