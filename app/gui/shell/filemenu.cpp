#include "app/gui/shell/filemenu.h"

#include "app/gui/export/exportdialog.h"
#include "app/gui/open/samples.h"
#include "app/gui/pages/sentences/sentencestab.h"
#include "app/gui/shell/report.h"
#include "app/gui/shell/secondsetactions.h"
#include "app/gui/shell/studyactions.h"
#include "app/gui/shell/workspacepage.h"
#include "app/gui/state/maskorigin.h"
#include "app/gui/state/paths.h"
#include "app/gui/state/pruningtext.h"
#include "app/gui/state/resultcommands.h"
#include "app/gui/state/studykeeper.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"
#include "widgets/inputguard.h"
#include "widgets/messagebar.h"

#include <QFileDialog>

namespace headscope {
namespace {

RecentFile recentFileOf(const OpenRequest& request) {
    const auto model = shortModelName(request.model);
    return {request.data.path.empty() ? model
                                      : FileMenu::tr("%1 on %2").arg(model, fromPath(request.data.path.filename())),
            openingOptions(request)};
}

} // namespace

QAction* needingWorkspace(const Workbench& workbench, QAction* action, const char* name) {
    action->setObjectName(name);
    action->setEnabled(false);
    QObject::connect(&workbench, &Workbench::opened, action, [action] { action->setEnabled(true); });
    return action;
}

FileMenu::FileMenu(Workbench& workbench, WorkspacePage& page, StudyActions& studies, MessageBar& messages,
                   QWidget* window)
    : QMenu(tr("&File"), window), m_workbench(workbench), m_page(page), m_window(window) {
    m_writer.setMaxThreadCount(1);
    addOpenActions(studies);
    addSeparator();
    auto* save = addAction(tr("&Save study"), QKeySequence::Save, this, [&studies] { studies.save(); });
    m_mainActions << needingWorkspace(workbench, save, "saveStudy");
    needingWorkspace(workbench,
                     addAction(tr("Save study &as…"), tr("Ctrl+Shift+S"), this, [&studies] { studies.saveAs(); }),
                     "saveStudyAs");
    addSeparator();
    new SecondSetActions(workbench, messages, *this, window);
    addSeparator();
    auto* checkpoint = addAction(tr("&Export pruned checkpoint…"), tr("Ctrl+E"), this, &FileMenu::showExportDialog);
    checkpoint->setIconText(tr("Export…"));
    m_mainActions << needingWorkspace(workbench, checkpoint, "exportAction");
    needingWorkspace(workbench, addAction(tr("Export re&port…"), tr("Ctrl+Shift+E"), this, &FileMenu::askForReport),
                     "exportReport");
    addSeparator();
    addAction(tr("&Quit"), tr("Ctrl+Q"), window, &QWidget::close);

    connect(&workbench, &Workbench::begun, this,
            [&workbench] { addRecentFile(recentFileOf(workbench.info()->request)); });
    connect(&workbench.studyKeeper(), &StudyKeeper::fileUsed, this, [](const QString& path) {
        addRecentFile({QFileInfo(path).fileName(), {path}});
    });
    connect(&workbench, &Workbench::exported, &messages, [&messages](const ExportReport& report) {
        messages.showMessage(describeExport(report),
                             toneOf(report.headline) == Tone::Plain ? Tone::Good : Tone::Caution);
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
    const auto set = exportSetOf(m_workbench);
    auto* dialog = new ExportDialog(set, exportRequestOf(m_workbench), m_window);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog, set] { m_workbench.exportTo(dialog->request(), set); });
    // It describes the model that was open when it appeared.
    connect(&m_workbench, &Workbench::opened, dialog, &QDialog::reject);
    dialog->open();
}

void FileMenu::askForReport() {
    auto* dialog = fileDialog(m_window, tr("Export a report"), tr("HTML"), "html");
    dialog->setAcceptMode(QFileDialog::AcceptSave);
    dialog->selectFile(suggestedPath(m_workbench, "html"));
    connect(dialog, &QFileDialog::fileSelected, this, &FileMenu::exportReport);
    dialog->open();
}

void FileMenu::exportReport(const QString& path) {
    try {
        requireNoInput(m_window, path);
        requireReplaceable(toPath(path));
    } catch (const InputError& error) {
        emit m_workbench.failed(error.what());
        return;
    }
    emit m_workbench.movedOn();
    const auto write = [this, path, set = std::weak_ptr(m_workbench.workspace())] {
        if (set.lock() == m_workbench.workspace())
            writeReport(path);
        else
            emit m_workbench.noted(tr("The report was not written, since another test set was opened meanwhile."));
    };
    m_page.findChild<SentencesTab*>()->whenComplete(write);
}

void FileMenu::writeReport(const QString& path) {
    m_writer.start([this, path, page = reportOf(m_workbench, m_page)] {
        try {
            saveText(toPath(path), page.toStdString());
            emit reportWritten(path);
        } catch (const std::exception& error) {
            emit m_workbench.failed(error.what());
        }
    });
}

} // namespace headscope
