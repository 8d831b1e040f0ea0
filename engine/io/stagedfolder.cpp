#include "engine/io/stagedfolder.h"

#include "engine/core/errors.h"

namespace headscope {

StagedFolder::StagedFolder(const fs::path& target) {
    if (target.empty())
        throw InputError("No folder is named. Choose a new one.");
    try {
        m_target = fs::weakly_canonical(fs::absolute(target));
        if (!m_target.has_filename())
            m_target = m_target.parent_path();
        if (fs::exists(m_target) && !(fs::is_directory(m_target) && fs::is_empty(m_target)))
            throw InputError(target.string(), " already exists, and nothing is overwritten. Choose a new folder.");
        // Replacing it would leave the user's shell in a folder that no longer exists.
        if (m_target == fs::current_path())
            throw InputError(target.string(), " is the working folder. Name a new folder inside it.");
        m_staging = temporaryNameBeside(m_target);
        fs::create_directories(m_staging);
    } catch (const fs::filesystem_error& error) {
        throw InputError("Cannot create ", target.string(), ": ", error.code().message(), ". Choose another folder.");
    }
}

StagedFolder::~StagedFolder() {
    std::error_code ignored;
    fs::remove_all(m_staging, ignored);
}

const fs::path& StagedFolder::commit() {
    // A rename replaces an empty folder and no other, so files that appeared meanwhile are safe.
    std::error_code error;
    fs::rename(m_staging, m_target, error);
    if (error)
        throw InputError("Cannot create ", m_target.string(), ": ", error.message(), ". Choose another folder.");
    return m_target;
}

} // namespace headscope
