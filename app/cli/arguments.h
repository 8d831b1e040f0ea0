#pragma once

#include "engine/core/ranks.h"
#include "engine/study/inputs.h"

namespace headscope::cli {

/// What all commands share.
struct Arguments : Inputs {
    std::shared_ptr<Ranks> ranks;
    std::filesystem::path resume;
    std::filesystem::path study;
    GivenOptions given;
    /// The files that options name, by what the command does with them.
    std::vector<std::filesystem::path> inputFiles;
    std::map<std::string, std::filesystem::path> outputFiles;

    /// Throws InputError if one option needs another that is missing.
    void checkAgreement() const;
    /// Throws InputError if an output could not be written, or is another output, an input or a store of work.
    void checkOutputs(std::vector<std::filesystem::path> otherInputs) const;
    /// Throws InputError if an option was given that is none of these. `reason` begins the message.
    void allowOnly(const std::set<std::string>& options, std::string_view reason) const;
};

/// They need not exist. Empty paths are no file.
bool isSameFile(const std::filesystem::path& first, const std::filesystem::path& second);

} // namespace headscope::cli
