#pragma once

#include "engine/core/errors.h"
#include "engine/io/files.h"

#include <cstdint>

namespace headscope {

/// What a test set may hold at most. docs/data.md states the same figures.
struct DataLimits {
    /// Of all its files together, after decompression.
    static constexpr std::uintmax_t fileBytes = std::uintmax_t{1} << 30;
    /// In a folder or an archive.
    static constexpr std::size_t files = 100'000;
    /// Of a line of plain text, or a cell.
    static constexpr std::size_t textBytes = std::size_t{16} << 20;
    static constexpr std::size_t rows = 10'000'000;
    static constexpr std::size_t columns = 10'000;
    static constexpr std::size_t cells = 100'000'000;
    /// Of a JSON key with those above it, or a TMX language.
    static constexpr std::size_t nameBytes = 1000;
    static constexpr std::size_t nesting = 64;
    /// In one JSON document, which is held whole; JSONL is read a record at a time.
    static constexpr std::size_t jsonValues = 20'000'000;
};

/// A file's bytes are not text in the encoding that it was read with.
class EncodingError : public InputError {
public:
    using InputError::InputError;
};

/// `mostBytes` is what other files have left of the limit.
void requireWithinFileLimit(const fs::path& path, std::uintmax_t bytes,
                            std::uintmax_t mostBytes = DataLimits::fileBytes);

/// Of a user's file. It is read once, so it may be a pipe.
std::string readBytes(const fs::path& path);
/// As UTF-8 with line feeds and no byte-order mark. `encoding` is as in DataOptions.
std::string decodeText(const fs::path& path, std::string bytes, const std::string& encoding);
inline std::string readText(const fs::path& path, const std::string& encoding) {
    return decodeText(path, readBytes(path), encoding);
}

/// In lower case, with its dot, and without that of a compression: ".csv" for "a.CSV.gz".
std::string extensionOf(const fs::path& path);
/// Removes the first line from `text`, and returns it without its line feed.
std::string_view takeLine(std::string_view& text);
/// Whether UTF-8 text is empty or all white space, Unicode's included.
bool isBlank(std::string_view text);

/// Turns offsets into line numbers, in linear time if they are asked for in order.
class LineCounter {
public:
    explicit LineCounter(std::string_view text) : m_text(text) {}
    int lineAt(std::size_t offset);

private:
    std::string_view m_text;
    std::size_t m_offset = 0;
    int m_line = 1;
};

} // namespace headscope
