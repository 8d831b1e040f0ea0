#include "engine/io/files.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"

#include <array>
#include <fcntl.h>
#include <random>
#include <sys/file.h>
#include <unistd.h>

namespace headscope {
namespace {

int openFlags(File::Mode mode) {
    if (mode == File::Mode::Read)
        return O_RDONLY;
    return O_WRONLY | O_CREAT | (mode == File::Mode::Append ? O_APPEND : O_TRUNC);
}

/// What killed writers left. A live one locks its file before it writes; where there are no locks, age has to tell.
void removeLeftoversOf(const fs::path& target) {
    const auto prefix = concat('.', target.filename().string(), '.');
    std::error_code error, ignored;
    for (fs::directory_iterator entry(fs::absolute(target).parent_path(), error); !error && entry != end(entry);
         entry.increment(error)) {
        const auto& path = entry->path();
        if (path.extension() != ".partial" || !path.filename().string().starts_with(prefix) ||
            !entry->is_regular_file(ignored))
            continue;
        const int descriptor = ::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
        if (descriptor < 0)
            continue;
        const bool isOld = fs::file_time_type::clock::now() - entry->last_write_time(ignored) > std::chrono::hours(1);
        const bool hasBegun = entry->file_size(ignored) > 0;
        if (::flock(descriptor, LOCK_EX | LOCK_NB) == 0 ? hasBegun || isOld : errno != EWOULDBLOCK && isOld)
            fs::remove(path, ignored);
        ::close(descriptor);
    }
}

} // namespace

File::File(fs::path path, Mode mode)
    : m_path(std::move(path)), m_descriptor(::open(m_path.c_str(), openFlags(mode) | O_CLOEXEC, 0666)) {
    if (m_descriptor < 0)
        fail(mode == Mode::Read ? "read" : "write");
}

File::~File() {
    ::close(m_descriptor);
}

std::size_t File::read(char* into, std::size_t size) {
    std::size_t filled = 0;
    while (filled < size) {
        const auto count = ::read(m_descriptor, into + filled, size - filled);
        if (count == 0)
            break;
        if (count > 0)
            filled += count;
        else if (errno != EINTR)
            fail("read");
    }
    return filled;
}

void File::seek(std::uint64_t offset) {
    if (::lseek(m_descriptor, static_cast<off_t>(offset), SEEK_SET) < 0)
        fail("read");
}

void File::write(std::string_view bytes) {
    while (!bytes.empty()) {
        const auto count = ::write(m_descriptor, bytes.data(), bytes.size());
        if (count >= 0)
            bytes.remove_prefix(count);
        else if (errno != EINTR)
            fail("write");
    }
}

void File::truncate() {
    if (::ftruncate(m_descriptor, 0) != 0)
        fail("write");
}

void File::sync() {
    if (::fsync(m_descriptor) != 0)
        fail("write");
}

bool File::tryLock() {
    if (::flock(m_descriptor, LOCK_EX | LOCK_NB) == 0)
        return true;
    // Some cluster file systems have no locks. Downloads there rely on their checksums.
    return errno != EWOULDBLOCK && errno != EINTR;
}

void File::fail(std::string_view action) const {
    throw InputError("Cannot ", action, " ", m_path.string(), ": ", std::generic_category().message(errno), ".");
}

std::string readFile(const fs::path& path) {
    File file(path, File::Mode::Read);
    std::string contents;
    std::array<char, 1 << 16> block{};
    while (const auto count = file.read(block.data(), block.size()))
        contents.append(block.data(), count);
    return contents;
}

std::vector<std::string> readLines(const fs::path& path) {
    constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF";
    auto contents = readFile(path);
    if (contents.starts_with(byteOrderMark))
        contents.erase(0, byteOrderMark.size());
    auto lines = split(contents, contents.find('\n') == std::string::npos ? '\r' : '\n');
    if (lines.back().empty())
        lines.pop_back();
    for (std::size_t index = 0; index < lines.size(); ++index) {
        auto& line = lines[index];
        if (!isValidUtf8(line) || line.find('\0') != std::string::npos)
            throw InputError(path.string(), ", line ", index + 1, ": this is not UTF-8 text. Save the file as UTF-8.");
        while (line.ends_with('\r'))
            line.pop_back();
    }
    return lines;
}

void requireWritable(const fs::path& path) {
    std::error_code ignored;
    if (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored))
        throw InputError("Cannot write ", path.string(), ": it is not an ordinary file. Name a file.");
    // Renaming would replace it all the same, and root may write anything.
    constexpr auto anyWrite = fs::perms::owner_write | fs::perms::group_write | fs::perms::others_write;
    if (const auto status = fs::status(path, ignored);
        fs::exists(status) &&
        ((status.permissions() & anyWrite) == fs::perms::none || ::access(path.c_str(), W_OK) != 0))
        throw InputError("Cannot write ", path.string(), ": it is read-only. Name another file.");
    if (::access(fs::weakly_canonical(fs::absolute(path), ignored).parent_path().c_str(), W_OK) != 0)
        throw InputError("Cannot write ", path.string(), ": its folder is missing or read-only.");
}

void writeFileAtomically(const fs::path& path, std::string_view contents) {
    writeFileAtomically(path, [contents](File& file) { file.write(contents); });
}

void writeFileAtomically(const fs::path& path, const std::function<void(File&)>& write) {
    requireWritable(path);
    // Renaming over a link would replace the link, not what it names.
    const auto target = fs::weakly_canonical(path);
    const auto temporary = temporaryNameBeside(target);
    removeLeftoversOf(target);
    try {
        File file(temporary, File::Mode::Create);
        file.tryLock();
        if (fs::exists(target))
            fs::permissions(temporary, fs::status(target).permissions());
        write(file);
        file.sync();
        fs::rename(temporary, target);
    } catch (...) {
        std::error_code ignored;
        fs::remove(temporary, ignored);
        throw;
    }
}

fs::path temporaryNameBeside(const fs::path& path) {
    return path.parent_path() / concat('.', path.filename().string(), '.', std::random_device()(), ".partial");
}

} // namespace headscope
