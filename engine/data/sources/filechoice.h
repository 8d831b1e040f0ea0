#pragma once

#include "engine/io/files.h"

namespace headscope {

/// A folder, an archive or a Hub data set.
struct FileCollection {
    /// As the user gave it, without a part.
    std::string name;
    /// Relative paths.
    std::vector<std::string> files;
    /// The text of its README.md, whose front matter may say which files make a split. Asked for only if it has one.
    std::function<std::string()> readCard;
};

struct FileChoice {
    /// In order. Never empty.
    std::vector<std::string> files;
    /// What the part says after a file's name, such as a sheet.
    std::string innerPart;
};

inline constexpr auto datasetCardName = "README.md";

/// As FileCollection takes them. Throws InputError past the limit on their number.
std::vector<std::string> filesBelow(const fs::path& folder);

/// The files that a DataAddress's part means. Throws InputError, with the choices, if that is not clear.
FileChoice chooseFiles(const FileCollection& collection, const std::string& part);

/// The first few of the names, for a message.
std::string listSome(const std::vector<std::string>& names);

} // namespace headscope
