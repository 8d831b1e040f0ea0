#include "engine/io/stagedfolder.h"

#include "engine/core/errors.h"

#include <algorithm>
#include <fcntl.h>
#include <optional>
#include <sys/file.h>
#include <unistd.h>
#include <utility>

namespace headscope {
namespace {

constexpr auto contentsName = "unfinished";
constexpr auto lockName = "headscope.lock";
constexpr std::string_view lockText = "An unfinished export. Unless Headscope is running, delete this folder.\n";

[[noreturn]] void reportUncreatable(const fs::path& target, const std::error_code& error) {
    throw InputError("Cannot create ", target.string(), ": ", error.message(), ". Choose another folder.");
}

/// The lock goes last, so that a removal that is cut short can be finished later.
void removeShelter(const fs::path& shelter) {
    std::error_code error;
    fs::remove_all(shelter / contentsName, error);
    if (!error)
        fs::remove(shelter / lockName, error);
    fs::remove(shelter, error);
}

/// An owner writes into the file only once it holds the lock. Where the file system has no locks, nothing is known.
bool isAbandoned(const fs::path& shelter) {
    const auto lock = shelter / lockName;
    std::error_code unreadable;
    if (fs::is_symlink(shelter, unreadable) || fs::file_size(lock, unreadable) != lockText.size())
        return false;
    const int descriptor = ::open(lock.c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    const bool isFree = ::flock(descriptor, LOCK_EX | LOCK_NB) == 0;
    ::close(descriptor);
    return isFree;
}

void removeAbandonedShelters(const fs::path& parent, const fs::path& source) {
    std::error_code error;
    for (fs::directory_iterator entry(parent, error); !error && entry != end(entry); entry.increment(error)) {
        const auto& path = entry->path();
        const bool holdsSource = std::ranges::mismatch(path, source).in1 == path.end();
        if (path.filename().string().starts_with('.') && path.extension() == ".partial" && !holdsSource &&
            isAbandoned(path))
            removeShelter(path);
    }
}

/// Puts the folder's list of names on the disk, where the file system can.
void syncNames(const fs::path& folder) {
    if (const int descriptor = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC); descriptor >= 0) {
        ::fsync(descriptor);
        ::close(descriptor);
    }
}

} // namespace

class StagedFolder::Shelter {
public:
    explicit Shelter(fs::path path) : m_path(std::move(path)) {}
    ~Shelter() {
        // On NFS, an open file keeps its folder from being removed.
        m_lock.reset();
        removeShelter(m_path);
    }
    Shelter(const Shelter&) = delete;
    Shelter& operator=(const Shelter&) = delete;

    /// Returns the folder to fill.
    fs::path create() {
        fs::create_directories(m_path / contentsName);
        m_lock.emplace(m_path / lockName, File::Mode::Create);
        if (m_lock->tryLock())
            m_lock->write(lockText);
        return m_path / contentsName;
    }

private:
    fs::path m_path;
    std::optional<File> m_lock;
};

fs::path StagedFolder::requireFree(const fs::path& target) {
    if (target.empty())
        throw InputError("No folder is named. Choose a new one.");
    try {
        auto path = fs::weakly_canonical(fs::absolute(target));
        if (!path.has_filename())
            path = path.parent_path();
        if (fs::exists(path) && !(fs::is_directory(path) && fs::is_empty(path)))
            throw InputError(target.string(), " already exists, and nothing is overwritten. Choose a new folder.");
        // Replacing it would leave the user's shell in a folder that no longer exists.
        if (path == fs::current_path())
            throw InputError(target.string(), " is the working folder. Name a new folder inside it.");
        auto above = path.parent_path();
        while (!fs::exists(above))
            above = above.parent_path();
        if (!fs::is_directory(above))
            reportUncreatable(target, std::make_error_code(std::errc::not_a_directory));
        if (::access(above.c_str(), W_OK) != 0)
            reportUncreatable(target, {errno, std::generic_category()});
        return path;
    } catch (const fs::filesystem_error& error) {
        reportUncreatable(target, error.code());
    }
}

StagedFolder::StagedFolder(const fs::path& target, const fs::path& source)
    : m_target(requireFree(target)), m_shelter(std::make_unique<Shelter>(temporaryNameBeside(m_target))) {
    removeAbandonedShelters(m_target.parent_path(), source);
    try {
        m_staging = m_shelter->create();
    } catch (const fs::filesystem_error& error) {
        reportUncreatable(target, error.code());
    }
}

StagedFolder::~StagedFolder() = default;

void StagedFolder::requireRoom(std::int64_t bytes) const {
    constexpr std::int64_t megabyte = 1'000'000;
    std::error_code unknown;
    const auto space = fs::space(m_staging, unknown);
    // Some network file systems report no sizes at all.
    if (!unknown && space.capacity > 0 && std::cmp_less(space.available, bytes))
        throw InputError(m_target.string(), " needs ", (bytes + megabyte - 1) / megabyte, " MB, and its disk has ",
                         space.available / megabyte, " MB free. Free some space, or choose another folder.");
}

const fs::path& StagedFolder::commit() {
    syncNames(m_staging);
    // A rename replaces an empty folder and no other, so files that appeared meanwhile are safe.
    std::error_code error;
    fs::rename(m_staging, m_target, error);
    if (error)
        reportUncreatable(m_target, error);
    syncNames(m_target.parent_path());
    return m_target;
}

} // namespace headscope
