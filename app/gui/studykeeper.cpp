#include "app/gui/studykeeper.h"

#include "app/gui/paths.h"

namespace headscope {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::milliseconds shortestAutosaveDelay = 20s;
/// Weights can make a study gigabytes long, so autosaves keep to this share of the time.
constexpr int pausePerAutosave = 50;

} // namespace

StudyKeeper::StudyKeeper(Workbench& workbench) : m_workbench(workbench) {
    m_autosaveDelay.setSingleShot(true);
    m_autosaveDelay.setInterval(shortestAutosaveDelay);
    connect(&m_autosaveDelay, &QTimer::timeout, this, &StudyKeeper::autosave);
    connect(&workbench, &Workbench::worked, this, &StudyKeeper::touch);
    // What runs unasked is no loss worth a question, unless there is a study to keep it in.
    connect(&workbench, &Workbench::computed, this, [this] {
        if (!m_path.isEmpty() || isModified())
            touch();
    });
    connect(&workbench, &Workbench::begun, this, [this] { begin({}, m_workbench.history().size() > 1); });
    connect(&m_saving, &RequestChannel::progressed, &workbench, &Workbench::activityChanged);
    connect(&m_saving, &RequestChannel::failed, this, [this](const Ending& ending) {
        emit m_workbench.failed(tr("The study was not saved. %1").arg(QString::fromStdString(ending.message)));
    });
    connect(&m_autosaving, &RequestChannel::failed, this, [this](const Ending& ending) {
        if (!std::exchange(m_hasAutosaveFailed, true))
            emit m_workbench.noted(tr("Autosave failed. %1").arg(QString::fromStdString(ending.message)));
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
    const QFileInfo file(m_path);
    return file.exists() && file.lastModified() != m_fileTime;
}

void StudyKeeper::touch() {
    if (!m_workbench.workspace())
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
    m_fileTime = QFileInfo(path).lastModified();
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
    const auto adopt = [this, request, path, fileTime = QFileInfo(path).lastModified()](OpenedStudy opened) {
        if (opened.missing) {
            emit inputMissing(request, *opened.missing);
            return;
        }
        m_workbench.restore(std::move(opened.study));
        if (m_recovering) {
            begin(m_recovering->origin(), true);
            // A study that was written after the autosave has something that this lacks.
            m_fileTime = std::min(m_fileTime, m_recovering->savedAt());
            m_recovery = std::move(m_recovering);
        } else {
            begin(path, !request.moved.empty());
            m_fileTime = fileTime;
            emit fileUsed(path);
        }
    };
    m_workbench.opening().start<OpenedStudy>(
        "Opening " + request.path.filename().string(),
        [&](auto listener) { return m_workbench.session().openStudy(request, std::move(listener)); }, adopt);
}

void StudyKeeper::recover(std::unique_ptr<RecoveryFile> file, StudyRequest request) {
    request.path = toPath(file->path());
    m_recovering = std::move(file);
    open(request);
}

void StudyKeeper::save(const QString& path, const std::function<void()>& then) {
    const SaveRequest request{toPath(path), m_workbench.snapshot()};
    m_saving.start<std::filesystem::path>(
        "Saving the study",
        [&](auto listener) { return m_workbench.session().saveStudy(request, std::move(listener)); },
        [this, path, then, revision = m_revision](const std::filesystem::path&) {
            m_path = QFileInfo(path).absoluteFilePath();
            m_fileTime = QFileInfo(path).lastModified();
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
    const SaveRequest request{toPath(m_recovery->path()), m_workbench.snapshot()};
    m_autosaving.start<std::filesystem::path>(
        "Autosaving", [&](auto listener) { return m_workbench.session().saveStudy(request, std::move(listener)); },
        [this, origin = m_path](const std::filesystem::path& written) {
            if (m_recovery && toPath(m_recovery->path()) == written)
                m_recovery->setOrigin(origin);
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
    auto study = m_workbench.snapshot();
    study.results = {};
    study.staleness.clear();
    // Reference sets hold the outputs of the model, or on the data, that has changed.
    study.references.clear();
    for (auto* masks : {&study.history, &study.namedMasks})
        for (auto& named : *masks)
            if (needsReference(named.mask.ablation().kind))
                named.mask.setAblation({});
    study.scoring.reset();
    m_workbench.restore(std::move(study));
    touch();
    emit changed();
}

} // namespace headscope
