#pragma once

#include "app/gui/state/focus.h"
#include "app/gui/state/opener.h"
#include "app/gui/state/recoveryfile.h"

#include <QElapsedTimer>
#include <QTimer>

namespace headscope {

/// The file that the document belongs to: opening it, saving it, and autosaves in between. It asks nothing.
class StudyKeeper : public QObject {
    Q_OBJECT

public:
    StudyKeeper(Document& document, const Focus& focus, Runner& runner, Opener& opener, Activities& activities,
                Notices& notices);
    /// An orderly end needs no recovery.
    ~StudyKeeper() override;

    /// Empty until the study is saved.
    const QString& path() const { return m_path; }
    /// Beside the study, or else in the working folder, and named after the study or the model.
    QString suggestedPath(const QString& suffix) const;
    bool isModified() const { return m_revision != m_savedRevision; }
    /// Whether something else has written the file since it was opened or saved.
    bool hasChangedOnDisk() const;

    /// What is open stays until the study is ready.
    void open(const StudyRequest& request);
    /// As open(), of an autosave, which stays until the work is saved or given up.
    void recover(std::unique_ptr<RecoveryFile> file, StudyRequest request);
    /// `then` runs once the file is written, and not after a failure.
    void save(const QString& path, const std::function<void()>& then = {});
    const RequestChannel& saving() const { return m_saving; }
    /// Unless nothing has changed since the last one.
    void autosave();
    bool isAutosaving() const { return m_autosaving.isRunning(); }
    /// Drops the results of a stale study, and keeps its masks.
    void recompute();

signals:
    void changed();
    /// The study was opened from this file, or saved to it.
    void fileUsed(const QString& path);
    /// Nothing was opened. The request is to be repeated with the input's new place.
    void inputMissing(const headscope::StudyRequest& request, const headscope::MissingInput& input);

private:
    void adopt(Study study, const StudyRequest& request, FileTime fileTime);
    Study snapshot();
    void touch();
    void begin(const QString& path, bool isModified);
    void dropAutosave();
    void scheduleAutosave();

    Document& m_document;
    const Focus& m_focus;
    Runner& m_runner;
    Opener& m_opener;
    Notices& m_notices;
    QString m_path;
    /// Of the file, as this window last read or wrote it.
    FileTime m_fileTime;
    int m_revision = 0;
    int m_savedRevision = 0;
    int m_autosavedRevision = 0;
    RequestChannel m_saving;
    RequestChannel m_autosaving;
    std::unique_ptr<RecoveryFile> m_recovery;
    /// While it is being opened.
    std::unique_ptr<RecoveryFile> m_recovering;
    QTimer m_autosaveDelay;
    QElapsedTimer m_autosaveClock;
    bool m_hasAutosaveFailed = false;
};

} // namespace headscope
