#include "app/gui/shell/filemenu.h"

#include "app/gui/controls/pruningtext.h"
#include "app/gui/export/exportdialog.h"
#include "app/gui/open/samples.h"
#include "app/gui/shell/secondsetactions.h"
#include "app/gui/shell/studyactions.h"
#include "app/gui/state/paths.h"
#include "app/gui/state/studykeeper.h"
#include "engine/api/exportchecks.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"
#include "engine/report/report.h"
#include "engine/study/command.h"
#include "widgets/inputguard.h"
#include "widgets/messagebar.h"

#include <QFileDialog>

namespace headscope {
namespace {

RecentFile recentFileOf(const OpenRequest& request) {
    const auto model = shortModelName(request.model);
    return {request.data.path.empty() ? model
                                      : FileMenu::tr("%1 on %2").arg(model, fromPath(request.data.path.filename())),
            toQStrings(openingOptions(request))};
}

} // namespace

QAction* needingWorkspace(const Desk& desk, QAction* action, const char* name) {
    action->setObjectName(name);
    action->setEnabled(false);
    QObject::connect(&desk.document, &Document::opened, action, [action] { action->setEnabled(true); });
    return action;
}

FileMenu::FileMenu(Desk& desk, StudyActions& studies, MessageBar& messages, QWidget* window)
    : QMenu(tr("&File"), window), m_desk(desk), m_window(window), m_messages(messages),
      m_exporting(desk.activities.addChannel(Activities::Work::Exporting)) {
    m_writer.setMaxThreadCount(1);
    addOpenActions(studies);
    addSeparator();
    auto* save = addAction(tr("&Save study"), QKeySequence::Save, this, [&studies] { studies.save(); });
    m_mainActions << needingWorkspace(desk, save, "saveStudy");
    needingWorkspace(desk, addAction(tr("Save study &as…"), tr("Ctrl+Shift+S"), this, [&studies] { studies.saveAs(); }),
                     "saveStudyAs");
    addSeparator();
    new SecondSetActions(desk, messages, *this, window);
    addSeparator();
    auto* checkpoint = addAction(tr("&Export pruned checkpoint…"), tr("Ctrl+E"), this, &FileMenu::showExportDialog);
    checkpoint->setIconText(tr("Export…"));
    m_mainActions << needingWorkspace(desk, checkpoint, "exportAction");
    needingWorkspace(desk, addAction(tr("Export re&port…"), tr("Ctrl+Shift+E"), this, &FileMenu::askForReport),
                     "exportReport");
    addSeparator();
    addAction(tr("&Quit"), tr("Ctrl+Q"), window, &QWidget::close);

    connect(&desk.document, &Document::begun, this,
            [&desk] { addRecentFile(recentFileOf(desk.document.info()->request)); });
    connect(&desk.keeper, &StudyKeeper::fileUsed, this, [](const QString& path) {
        addRecentFile({QFileInfo(path).fileName(), {path}});
    });
    connect(&desk.runner, &Runner::changed, this, &FileMenu::writeReports, Qt::QueuedConnection);
    connect(&desk.document, &Document::leaving, this, [this] {
        if (!std::exchange(m_reports, {}).isEmpty())
            emit m_desk.notices.noted(tr("The report was not written, since another test set was opened meanwhile."));
    });
    connect(this, &FileMenu::reportWritten, &messages, [&messages](const QString& path) {
        messages.showMessage(tr("The report is in %1.").arg(path), Tone::Good);
    });
}

void FileMenu::addOpenActions(StudyActions& studies) {
    m_mainActions << addAction(tr("&Open…"), QKeySequence::Open, this, &FileMenu::openWanted);
    addAction(tr("Open s&tudy…"), tr("Ctrl+Shift+O"), &studies, &StudyActions::askToOpen);
    auto* recent = addMenu(tr("Open &recent"));
    recent->setToolTipsVisible(true);
    connect(recent, &QMenu::aboutToShow, this, [this, recent] { listRecentFiles(recent); });
    auto* sampleMenu = addMenu(tr("Open sa&mple"));
    for (const auto& sample : samples())
        sampleMenu->addAction(sample.title, this, [this, sample] { emit sampleWanted(sample); });
}

void FileMenu::listRecentFiles(QMenu* menu) {
    menu->clear();
    for (const auto& file : recentFiles())
        menu->addAction(menuText(file.title), this, [this, file] { emit recentFileWanted(file); })
            ->setToolTip(plainToolTip(file.arguments.join(' ')));
    const bool hasAny = !menu->isEmpty();
    menu->addSeparator();
    menu->addAction(tr("&Clear the list"), this, clearRecentFiles)->setEnabled(hasAny);
}

void FileMenu::showExportDialog() {
    const auto [set, request] = exportOf(m_desk.document.study(), m_desk.document.currentEdit());
    auto* dialog = new ExportDialog(set, request, m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog, set = set] { exportCheckpoint(set, dialog->request()); });
    // It describes the model that was open when it appeared.
    connect(&m_desk.document, &Document::opened, dialog, &QDialog::reject);
    dialog->open();
}

void FileMenu::exportCheckpoint(const WorkspaceHandle& set, const ExportRequest& request) {
    if (m_exporting.isRunning()) {
        emit m_desk.notices.failed(tr("An export is still running. Wait for it, or cancel it."));
        return;
    }
    m_exporting.start<ExportReport>(
        "Exporting",
        [&](auto listener) { return m_desk.runner.session().exportCheckpoint(set, request, std::move(listener)); },
        [this](const ExportReport& report) {
            m_messages.showMessage(describeExport(report),
                                   toneOf(report.headline) == Tone::Plain ? Tone::Good : Tone::Caution);
        });
}

void FileMenu::askForReport() {
    auto* dialog = fileDialog(m_window, tr("Export a report"), tr("HTML"), "html");
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->selectFile(suggestedPath(m_desk, "html"));
    connect(dialog, &QFileDialog::fileSelected, this, &FileMenu::exportReport);
    dialog->open();
}

void FileMenu::exportReport(const QString& path) {
    try {
        requireNoInput(m_window, path);
        requireReplaceable(toPath(path));
    } catch (const InputError& error) {
        emit m_desk.notices.failed(error.what());
        return;
    }
    emit m_desk.notices.movedOn();
    m_reports << path;
    if (!m_desk.document.mask().isEmpty() || m_desk.document.info()->task->classifies)
        m_desk.sentences.start();
    writeReports();
}

void FileMenu::writeReports() {
    if (m_desk.sentences.isRunning())
        return;
    for (const auto& path : std::exchange(m_reports, {}))
        m_writer.start([this, path, study = m_desk.document.study()] {
            try {
                saveText(toPath(path), reportOf(study));
                emit reportWritten(path);
            } catch (const std::exception& error) {
                emit m_desk.notices.failed(error.what());
            }
        });
}

} // namespace headscope
