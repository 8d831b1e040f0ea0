#include "app/gui/recoveryfile.h"

#include <QDir>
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
    return QFileInfo(m_stem + ".origin").symLinkTarget();
}

void RecoveryFile::setOrigin(const QString& study) const {
    if (study == origin())
        return;
    QFile::remove(m_stem + ".origin");
    if (!study.isEmpty())
        QFile::link(study, m_stem + ".origin");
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
