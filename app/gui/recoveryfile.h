#pragma once

#include <QDateTime>
#include <QLockFile>
#include <memory>

namespace headscope {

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
    void setOrigin(const QString& study) const;
    void remove() const;

    explicit RecoveryFile(const QString& stem);

private:
    QString m_stem;
    QLockFile m_lock;
};

} // namespace headscope
