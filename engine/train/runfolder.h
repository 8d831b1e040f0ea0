#pragma once

#include "engine/core/ranks.h"
#include "engine/io/files.h"

#include <map>
#include <optional>

namespace headscope {

/// What a run was started with, each under the name by which the user knows it.
struct RunSettings {
    /// "train" or "gates".
    std::string command;
    /// A run cannot go on with others. One that a folder lacks is a flag that it was started without: "no".
    std::map<std::string, std::string> fixed;
    /// The same, for contents that are told apart by a hash.
    std::map<std::string, std::uint64_t> fingerprints;
    /// A run may go on with others, and says so.
    std::map<std::string, std::string> adjustable;
};

/// The `checkpoint-N` folders of a run, ours or a Transformers Trainer's, by step. Throws InputError.
std::map<int, fs::path> checkpointFoldersIn(const fs::path& run);

/// The folder of a training run, which the first rank holds locked.
class RunFolder {
public:
    /// Creates it, or if the run resumes checks its settings. Throws InputError, and then changes nothing.
    RunFolder(const fs::path& path, const RunSettings& settings, bool resumes, const Ranks& ranks);

    /// On the settings that were adjusted.
    const std::vector<std::string>& notes() const { return m_notes; }

private:
    void compareWithStored(const RunSettings& settings);
    void removeLeftovers() const;

    fs::path m_path;
    std::optional<File> m_lock;
    std::vector<std::string> m_notes;
};

} // namespace headscope
