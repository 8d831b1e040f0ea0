#pragma once

#include "engine/io/files.h"

#include <array>
#include <cstdint>

namespace headscope {

/// Reads a checkpoint's file without trusting it: a position or a length beyond its end is an InputError.
class ByteReader {
public:
    /// Refuses a Git LFS pointer, and anything but an ordinary file.
    explicit ByteReader(const fs::path& path);

    const fs::path& path() const { return m_path; }
    std::uint64_t size() const { return m_size; }
    std::uint64_t position() const { return m_position; }
    std::uint64_t remaining() const { return m_size - m_position; }

    void seek(std::uint64_t position);
    void skip(std::uint64_t count);
    void read(void* into, std::uint64_t count);
    std::string text(std::uint64_t count);
    /// Unsigned and little-endian, of up to eight bytes.
    std::uint64_t integer(std::size_t width);

    [[noreturn]] void reportTruncated() const;
    [[noreturn]] void reportDamage(std::string_view symptom) const;

private:
    fs::path m_path;
    std::uint64_t m_size;
    File m_file;
    std::uint64_t m_position = 0;
    std::array<char, 4096> m_buffer{};
    std::uint64_t m_bufferStart = 0;
    std::uint64_t m_bufferEnd = 0;
};

} // namespace headscope
