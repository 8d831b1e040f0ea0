#pragma once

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
    const auto parts = QDir(fromPath(model)).absolutePath().split('/', Qt::SkipEmptyParts);
    // In the Hub's cache the last part is a commit: models--owner--name/snapshots/commit.
    if (const auto repository = parts.value(parts.size() - 3);
        repository.startsWith("models--") && parts[parts.size() - 2] == "snapshots")
        return repository.section("--", -1);
    return parts.value(parts.size() - 1);
}

} // namespace headscope
