#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace headscope {

namespace fs = std::filesystem;

/// An open file that closes itself. Failures are InputErrors that name it.
class File {
public:
    enum class Mode { Read, Create, Append };

    File(fs::path path, Mode mode);
    ~File();
    File(const File&) = delete;
    File& operator=(const File&) = delete;

    /// Up to `size` bytes; fewer only at the end of the file.
    std::size_t read(char* into, std::size_t size);
    void seek(std::uint64_t offset);
    void write(std::string_view bytes);
    void truncate();
    /// Waits until what was written is on the disk.
    void sync();
    /// Takes the advisory lock that Python's filelock takes, if it is free.
    bool tryLock();
    /// Opens this very file while this object lives, even once another has taken its name.
    fs::path pinnedPath() const { return "/proc/self/fd/" + std::to_string(m_descriptor); }

private:
    [[noreturn]] void fail(std::string_view action) const;

    fs::path m_path;
    int m_descriptor;
};

std::string readFile(const fs::path& path);
/// The lines of a UTF-8 file, without byte-order mark and line endings. A line feed ends a line; a carriage return
/// does only in a file that has no line feed.
std::vector<std::string> readLines(const fs::path& path);
/// Throws InputError unless a file could be written at `path`, so that long work is not wasted.
void requireWritable(const fs::path& path);
void writeFileAtomically(const fs::path& path, std::string_view contents);
void writeFileAtomically(const fs::path& path, const std::function<void(File&)>& write);
/// An unused hidden name in the same folder, from which a rename is atomic.
fs::path temporaryNameBeside(const fs::path& path);

} // namespace headscope
