#pragma once

#include "app/cli/console.h"
#include "engine/core/ranks.h"
#include "engine/study/study.h"

namespace headscope::cli {

/// What Python holds open from one command to the next, in the place of --model, --data and --study.
struct HeldStudy {
    Study whole;
    /// What the latest analysis would have saved by itself.
    Study latest;
    /// Of each command that does not give its own.
    DecodingOptions decoding;
};

/// What all commands share.
struct Arguments : Inputs {
    Console* console = nullptr;
    std::shared_ptr<Ranks> ranks = std::make_shared<Ranks>();
    /// As in SessionOptions.
    bool isGuest = false;
    HeldStudy* held = nullptr;
    /// Unset for a command that reads no test set, and shares only the held weights.
    bool usesHeldSet = false;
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
