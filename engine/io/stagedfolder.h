#pragma once

#include "engine/io/files.h"

#include <memory>

namespace headscope {

/// A folder that is filled under a hidden name and appears whole or not at all. It lies one level down in a locked
/// shelter, so what a killed process leaves behind is no model's folder, and the next process can tell it is abandoned.
class StagedFolder {
public:
    /// Throws InputError if `target` holds anything, or its place cannot be written. Removes abandoned shelters beside
    /// it, unless one holds `source`.
    explicit StagedFolder(const fs::path& target, const fs::path& source = {});
    ~StagedFolder();
    StagedFolder(const StagedFolder&) = delete;
    StagedFolder& operator=(const StagedFolder&) = delete;

    /// Throws as the constructor would, but changes nothing. Returns the absolute path.
    static fs::path requireFree(const fs::path& target);

    const fs::path& stagingPath() const { return m_staging; }
    /// Throws InputError unless the disk has so many bytes free.
    void requireRoom(std::int64_t bytes) const;
    /// Gives the folder its name, which it returns as an absolute path.
    const fs::path& commit();

private:
    class Shelter;

    fs::path m_target;
    std::unique_ptr<Shelter> m_shelter;
    fs::path m_staging;
};

} // namespace headscope
