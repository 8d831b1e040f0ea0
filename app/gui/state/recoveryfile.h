#pragma once

#include <QDateTime>
#include <QLockFile>
#include <filesystem>
#include <memory>

namespace headscope {

using FileTime = std::filesystem::file_time_type;

/// Where one window's autosaves go. It is locked while this lives, so one that can be locked was left by a crash.
class RecoveryFile {
public:
    /// Null if the folder cannot be written.
    static std::unique_ptr<RecoveryFile> create();
    /// The newest of those that no running window has, or null.
    static std::unique_ptr<RecoveryFile> findAbandoned();

    QString path() const { return m_stem + ".headscope"; }
    QDateTime savedAt() const;
    /// The study that the work belongs to; empty if it was never saved.
    QString origin() const;
    /// When that had last been written, as far as the window knew.
    FileTime originTime() const;
    void setOrigin(const QString& study, FileTime time) const;
    void remove() const;

    explicit RecoveryFile(const QString& stem);

private:
    /// The time, and on the next line the path.
    QString originNote() const;

    QString m_stem;
    QLockFile m_lock;
};

} // namespace headscope
