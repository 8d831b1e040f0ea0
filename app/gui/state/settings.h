#pragma once

#include "engine/core/openrequest.h"
#include "widgets/theme.h"

#include <QList>
#include <QString>

/// What the window remembers between starts. docs/formats.md lists the keys.
namespace headscope {

struct Preferences {
    Theme theme = Theme::System;
    std::string device = "auto";
    /// Zero: one per core.
    int threads = 0;
    std::optional<std::int64_t> cacheBytes;

    /// Whatever the file lacks, or spells wrongly, keeps its default.
    static Preferences load();
    void save() const;
};

/// A study, or a model with its test set, as the window's own command line names it.
struct RecentFile {
    QString title;
    QStringList arguments;
    bool operator==(const RecentFile&) const = default;
};

/// The latest first.
QList<RecentFile> recentFiles();
void addRecentFile(const RecentFile& file);
void clearRecentFiles();

struct WindowLayout {
    QByteArray geometry;
    /// The page on which a study opens.
    QString page;

    static WindowLayout load();
    void save() const;
};

} // namespace headscope
