#pragma once

#include "engine/core/wording.h"

#include <QDir>
#include <QFile>
#include <filesystem>

namespace headscope {

/// A path as a user types it: a leading "~/" is the home folder, as in a shell.
inline std::filesystem::path toPath(const QString& text) {
    return QFile::encodeName(text.startsWith("~/") ? QDir::homePath() + text.mid(1) : text).toStdString();
}

inline QString fromPath(const std::filesystem::path& path) {
    return QFile::decodeName(path.c_str());
}

/// The last part of a Hub id or a folder's path.
inline QString shortModelName(const std::string& model) {
    return fromPath(bareModelName(model));
}

} // namespace headscope
