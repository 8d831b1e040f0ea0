#include "engine/io/bytereader.h"

#include "engine/core/errors.h"

#include <bit>
#include <cstring>

namespace headscope {
namespace {

static_assert(std::endian::native == std::endian::little, "weight files are read without swapping bytes");

/// Comes before opening, which would wait for ever on a pipe.
std::uint64_t sizeOf(const fs::path& path) {
    std::error_code error;
    const auto size = fs::file_size(path, error);
    if (error)
        throw InputError("Cannot read ", path.string(), ": ", error.message(), ".");
    return size;
}

} // namespace

ByteReader::ByteReader(const fs::path& path) : m_path(path), m_size(sizeOf(path)), m_file(path, File::Mode::Read) {
    m_bufferEnd = m_file.read(m_buffer.data(), m_buffer.size());
    if (std::string_view(m_buffer.data(), m_bufferEnd).starts_with("version https://git-lfs"))
        throw InputError(path.string(),
                         " is a Git LFS pointer, not the file itself. Run 'git lfs pull' in its folder.");
}

void ByteReader::seek(std::uint64_t position) {
    if (position > m_size)
        reportTruncated();
    m_position = position;
}

void ByteReader::skip(std::uint64_t count) {
    if (count > remaining())
        reportTruncated();
    m_position += count;
}

void ByteReader::read(void* into, std::uint64_t count) {
    const auto start = m_position;
    skip(count);
    if (count == 0)
        return;
    if (start < m_bufferStart || m_position > m_bufferEnd) {
        m_file.seek(start);
        if (count > m_buffer.size()) {
            if (m_file.read(static_cast<char*>(into), count) < count)
                reportTruncated();
            return;
        }
        m_bufferStart = start;
        m_bufferEnd = start + m_file.read(m_buffer.data(), m_buffer.size());
        if (m_position > m_bufferEnd)
            reportTruncated();
    }
    std::memcpy(into, m_buffer.data() + (start - m_bufferStart), count);
}

std::string ByteReader::text(std::uint64_t count) {
    if (count > remaining())
        reportTruncated();
    std::string text(count, '\0');
    read(text.data(), count);
    return text;
}

std::uint64_t ByteReader::integer(std::size_t width) {
    std::uint64_t value = 0;
    read(&value, std::min(width, sizeof value));
    return value;
}

void ByteReader::reportTruncated() const {
    throw InputError(m_path.string(), " is truncated: it ends before its contents do. Copy or download it again.");
}

void ByteReader::reportDamage(std::string_view symptom) const {
    throw InputError(m_path.string(), " is damaged: ", symptom, ". Copy or download it again.");
}

} // namespace headscope
