#include "app/gui/state/recoveryfile.h"

#include <QDir>
#include <QSaveFile>
#include <QStandardPaths>
#include <QUuid>

namespace headscope {
namespace {

QDir recoveryFolder() {
    return {QStandardPaths::writableLocation(QStandardPaths::GenericDataLocation) + "/headscope/recovery"};
}

} // namespace

RecoveryFile::RecoveryFile(const QString& stem) : m_stem(stem), m_lock(stem + ".lock") {
    // Only the end of its process frees a lock, however long that runs.
    m_lock.setStaleLockTime(0);
}

std::unique_ptr<RecoveryFile> RecoveryFile::create() {
    const auto folder = recoveryFolder();
    auto file = std::make_unique<RecoveryFile>(folder.filePath(QUuid::createUuid().toString(QUuid::Id128)));
    return folder.mkpath(".") && file->m_lock.tryLock() ? std::move(file) : nullptr;
}

std::unique_ptr<RecoveryFile> RecoveryFile::findAbandoned() {
    const auto folder = recoveryFolder();
    for (const auto& entry : folder.entryInfoList({"*.headscope"}, QDir::Files, QDir::Time))
        if (auto file = std::make_unique<RecoveryFile>(folder.filePath(entry.completeBaseName()));
            file->m_lock.tryLock())
            return file;
    return nullptr;
}

QDateTime RecoveryFile::savedAt() const {
    return QFileInfo(path()).lastModified();
}

QString RecoveryFile::origin() const {
    return originNote().section('\n', 1);
}

FileTime RecoveryFile::originTime() const {
    return FileTime(std::chrono::nanoseconds(originNote().section('\n', 0, 0).toLongLong()));
}

QString RecoveryFile::originNote() const {
    QFile note(m_stem + ".origin");
    return note.open(QIODevice::ReadOnly) ? QString::fromUtf8(note.readAll()) : QString();
}

void RecoveryFile::setOrigin(const QString& study, FileTime time) const {
    const std::chrono::nanoseconds since = time.time_since_epoch();
    if (QSaveFile note(m_stem + ".origin"); note.open(QIODevice::WriteOnly)) {
        note.write((QString::number(since.count()) + '\n' + study).toUtf8());
        note.commit();
    }
}

void RecoveryFile::remove() const {
    auto folder = QFileInfo(m_stem).dir();
    // A crash in the middle of a save leaves a hidden part.
    const auto name = QFileInfo(m_stem).fileName();
    for (const auto& file : folder.entryList({name + ".headscope", name + ".origin", '.' + name + ".*"},
                                             QDir::Files | QDir::Hidden | QDir::System))
        folder.remove(file);
}

} // namespace headscope
