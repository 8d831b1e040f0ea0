#include "app/gui/state/studykeeper.h"

#include "app/gui/state/paths.h"

namespace headscope {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds shortestAutosaveDelay = 20s;
/// Weights can make a study gigabytes long, so autosaves keep to this share of the time.
constexpr int pausePerAutosave = 50;

/// The earliest time if there is no such file.
FileTime timeOf(const QString& path) {
    std::error_code missing;
    return std::filesystem::last_write_time(toPath(path), missing);
}

} // namespace

StudyKeeper::StudyKeeper(Document& document, const Focus& focus, Runner& runner, Opener& opener, Activities& activities,
                         Notices& notices)
    : m_document(document), m_focus(focus), m_runner(runner), m_opener(opener), m_notices(notices) {
    m_autosaveDelay.setSingleShot(true);
    m_autosaveDelay.setInterval(shortestAutosaveDelay);
    connect(&m_autosaveDelay, &QTimer::timeout, this, &StudyKeeper::autosave);
    connect(&document, &Document::worked, this, &StudyKeeper::touch);
    // What runs unasked is no loss worth a question, unless there is a study to keep it in.
    connect(&document, &Document::computed, this, [this] {
        if (!m_path.isEmpty() || isModified())
            touch();
    });
    connect(&document, &Document::begun, this, [this] { begin({}, m_document.study().history.size() > 1); });
    activities.watch(m_saving, Activities::Work::Saving);
    connect(&m_saving, &RequestChannel::failed, this, [this](const Ending& ending) {
        emit m_notices.failed(tr("The study was not saved. %1").arg(QString::fromStdString(ending.message)));
    });
    connect(&m_autosaving, &RequestChannel::failed, this, [this](const Ending& ending) {
        if (!std::exchange(m_hasAutosaveFailed, true))
            emit m_notices.noted(tr("Autosave failed. %1").arg(QString::fromStdString(ending.message)));
    });
    connect(&m_autosaving, &RequestChannel::runningChanged, this, [this] {
        if (m_autosaving.isRunning())
            return;
        // The work may have been saved or given up while this was being written.
        if (!isModified())
            dropAutosave();
        scheduleAutosave();
    });
}

StudyKeeper::~StudyKeeper() {
    if (m_recovery)
        m_recovery->remove();
}

bool StudyKeeper::hasChangedOnDisk() const {
    return QFileInfo::exists(m_path) && timeOf(m_path) != m_fileTime;
}

QString StudyKeeper::suggestedPath(const QString& suffix) const {
    if (const QFileInfo study(m_path); !study.fileName().isEmpty())
        return study.dir().filePath(study.completeBaseName() + '.' + suffix);
    return QDir::current().filePath(shortModelName(m_document.info()->request.model) + '.' + suffix);
}

Study StudyKeeper::snapshot() {
    emit m_document.saving();
    auto study = m_document.study();
    study.selection = m_focus.selection();
    study.currentHead = m_focus.currentHead();
    study.currentExample = m_focus.currentExample();
    return study;
}

void StudyKeeper::touch() {
    if (!m_document.workspace())
        return;
    const bool wasModified = isModified();
    ++m_revision;
    scheduleAutosave();
    if (!wasModified)
        emit changed();
}

void StudyKeeper::begin(const QString& path, bool isModified) {
    m_saving.cancel();
    m_path = path;
    m_savedRevision = m_autosavedRevision = ++m_revision;
    dropAutosave();
    if (isModified)
        touch();
    emit changed();
}

void StudyKeeper::open(const StudyRequest& request) {
    const auto path = QFileInfo(fromPath(request.path)).absoluteFilePath();
    if (m_recovering && m_recovering->path() != path)
        m_recovering.reset();
    const auto take = [this, request, fileTime = timeOf(path)](const OpenedStudy& opened) {
        if (opened.missing)
            emit inputMissing(request, *opened.missing);
        else
            m_opener.leave([this, study = opened.study, request, fileTime] { adopt(study, request, fileTime); });
    };
    m_opener.channel().start<OpenedStudy>(
        "Opening " + request.path.filename().string(),
        [&](auto listener) { return m_runner.session().openStudy(request, std::move(listener)); }, take);
}

void StudyKeeper::adopt(Study study, const StudyRequest& request, FileTime fileTime) {
    m_document.restore(std::move(study));
    if (m_recovering) {
        m_fileTime = m_recovering->originTime();
        begin(m_recovering->origin(), true);
        m_recovery = std::move(m_recovering);
        return;
    }
    m_fileTime = fileTime;
    begin(QFileInfo(fromPath(request.path)).absoluteFilePath(), !request.moved.empty());
    emit fileUsed(m_path);
}

void StudyKeeper::recover(std::unique_ptr<RecoveryFile> file, StudyRequest request) {
    request.path = toPath(file->path());
    m_recovering = std::move(file);
    open(request);
}

void StudyKeeper::save(const QString& path, const std::function<void()>& then) {
    SaveRequest request{toPath(path), snapshot()};
    // A save that is under way will change the time itself.
    if (!m_saving.isRunning())
        request.replaces = timeOf(path);
    m_runner.keepResults();
    m_saving.start<std::filesystem::path>(
        "Saving the study", [&](auto listener) { return m_runner.session().saveStudy(request, std::move(listener)); },
        [this, path, then, revision = m_revision](const std::filesystem::path&) {
            m_path = QFileInfo(path).absoluteFilePath();
            m_fileTime = timeOf(path);
            m_savedRevision = revision;
            if (!isModified())
                dropAutosave();
            emit changed();
            emit fileUsed(m_path);
            if (then)
                then();
        });
}

void StudyKeeper::scheduleAutosave() {
    if (isModified() && m_autosavedRevision != m_revision && !m_autosaveDelay.isActive() && !isAutosaving())
        m_autosaveDelay.start();
}

void StudyKeeper::autosave() {
    if (!isModified() || m_autosavedRevision == m_revision || isAutosaving())
        return;
    if (!m_recovery)
        m_recovery = RecoveryFile::create();
    if (!m_recovery) {
        emit m_autosaving.failed({Ending::Status::Failed, "Headscope's data folder cannot be written."});
        return;
    }
    m_autosavedRevision = m_revision;
    m_autosaveClock.start();
    const SaveRequest request{toPath(m_recovery->path()), snapshot()};
    m_autosaving.start<std::filesystem::path>(
        "Autosaving", [&](auto listener) { return m_runner.session().saveStudy(request, std::move(listener)); },
        [this, origin = m_path, originTime = m_fileTime](const std::filesystem::path& written) {
            if (m_recovery && toPath(m_recovery->path()) == written)
                m_recovery->setOrigin(origin, originTime);
            else
                QFile::remove(fromPath(written));
            const std::chrono::milliseconds took(m_autosaveClock.elapsed());
            m_autosaveDelay.setInterval(std::max(shortestAutosaveDelay, pausePerAutosave * took));
        });
}

void StudyKeeper::dropAutosave() {
    m_autosaving.requestStop();
    m_autosaveDelay.stop();
    if (m_recovery)
        m_recovery->remove();
}

void StudyKeeper::recompute() {
    auto study = snapshot();
    study.results.clear();
    study.staleness.clear();
    // Reference sets hold the outputs of the model, or on the data, that has changed.
    study.references.clear();
    bool losesAblation = false;
    for (auto* masks : {&study.history, &study.namedMasks}) {
        for (auto& named : *masks) {
            if (needsReference(named.mask.ablation().kind)) {
                named.mask.setAblation({});
                losesAblation = true;
            }
        }
    }
    study.scoring.reset();
    m_document.restore(std::move(study));
    if (losesAblation)
        emit m_notices.noted(tr("Masks with mean or resample ablation now leave their heads zeroed: what stood in "
                                "was drawn before the change."));
    touch();
    emit changed();
}

} // namespace headscope
