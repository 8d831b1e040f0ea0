#pragma once

#include "engine/io/files.h"

#include <map>

/// Zip and tar archives and compressed files, held in memory. Each function throws InputError, also for more than
/// `mostBytes` after decompression.
namespace headscope {

/// By its first bytes.
bool isPacked(std::string_view bytes);

/// Of the files in an archive. A file that is only compressed has one, whose name is empty.
std::vector<std::string> packedNames(const fs::path& path, std::string_view bytes);
/// Those of the names that the archive has.
std::map<std::string, std::string> unpackFiles(const fs::path& path, std::string_view bytes,
                                               const std::vector<std::string>& names, std::uint64_t mostBytes);

} // namespace headscope
