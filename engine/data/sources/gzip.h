#pragma once

#include "engine/io/files.h"

#include <optional>

namespace headscope {

inline bool isGzip(std::string_view bytes) {
    return bytes.starts_with("\x1F\x8B");
}

/// Through zlib, since libarchive ignores gzip's checksums. Nothing if the file is damaged or cut short.
/// Throws InputError for more than `mostBytes`.
std::optional<std::string> gunzip(const fs::path& path, std::string_view bytes, std::uint64_t mostBytes);

} // namespace headscope
