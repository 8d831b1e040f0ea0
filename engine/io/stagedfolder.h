#pragma once

#include "engine/io/files.h"

namespace headscope {

/// A folder that is filled under a hidden name and appears whole or not at all.
class StagedFolder {
public:
    /// Throws InputError if `target` holds anything, or its place cannot be written.
    explicit StagedFolder(const fs::path& target);
    ~StagedFolder();
    StagedFolder(const StagedFolder&) = delete;
    StagedFolder& operator=(const StagedFolder&) = delete;

    const fs::path& stagingPath() const { return m_staging; }
    /// Gives the folder its name, which it returns as an absolute path.
    const fs::path& commit();

private:
    fs::path m_target;
    fs::path m_staging;
};

} // namespace headscope
