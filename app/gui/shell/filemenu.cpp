#include "app/gui/shell/filemenu.h"

#include "app/gui/controls/pruningtext.h"
#include "app/gui/export/exportdialog.h"
#include "app/gui/export/reportdialog.h"
#include "app/gui/open/samples.h"
#include "app/gui/shell/setactions.h"
#include "app/gui/shell/studyactions.h"
#include "app/gui/state/paths.h"
#include "app/gui/state/studykeeper.h"
#include "engine/study/command.h"
#include "widgets/messagebar.h"

#include <QFileInfo>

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
    : QMenu(tr("&File"), window), m_desk(desk) {
    addOpenActions(studies);
    addSeparator();
    auto* save = addAction(tr("&Save study"), QKeySequence::Save, this, [&studies] { studies.save(); });
    needingWorkspace(desk, save, "saveStudy");
    needingWorkspace(desk, addAction(tr("Save study &as…"), tr("Ctrl+Shift+S"), this, [&studies] { studies.saveAs(); }),
                     "saveStudyAs");
    addSeparator();
    m_setActions = (new SetActions(desk, messages, window))->actions();
    addActions(m_setActions);
    addSeparator();
    addShareActions(messages, window);
    m_shareActions << save;
    addSeparator();
    addAction(tr("&Quit"), tr("Ctrl+Q"), window, &QWidget::close);

    connect(&desk.document, &Document::begun, this,
            [&desk] { addRecentFile(recentFileOf(desk.document.info()->request)); });
    connect(&desk.keeper, &StudyKeeper::fileUsed, this, [](const QString& path) {
        addRecentFile({QFileInfo(path).fileName(), {path}});
    });
}

void FileMenu::addShareActions(MessageBar& messages, QWidget* window) {
    auto* exports = &m_desk.exports;
    auto* checkpoint =
        addAction(tr("&Export the model…"), tr("Ctrl+E"), this, [this, window] { showExportDialog(m_desk, window); });
    auto* code = addAction(tr("Copy &loading code"), exports, &Exports::copyLoadingCode);
    auto* report = addAction(tr("Save a re&port…"), tr("Ctrl+Shift+E"), this,
                             [this, window] { (new ReportDialog(m_desk, window))->open(); });
    m_shareActions = {needingWorkspace(m_desk, checkpoint, "exportAction"), code,
                      needingWorkspace(m_desk, report, "exportReport")};
    const auto enable = [code, exports] { code->setEnabled(exports->last() != nullptr); };
    enable();
    connect(exports, &Exports::changed, code, enable);
    connect(&m_desk.document, &Document::opened, code, enable);
    connect(exports, &Exports::finished, &messages, [&messages, exports](const ExportReport& exported) {
        messages.showMessage(describeExport(exported),
                             toneOf(exported.headline) == Tone::Plain ? Tone::Good : Tone::Caution);
        if (exports->last())
            messages.offer(tr("Copy loading code"), toQString(exported.loadingCode),
                           [exports] { exports->copyLoadingCode(); });
    });
}

void FileMenu::addOpenActions(StudyActions& studies) {
    needingWorkspace(m_desk, addAction(tr("Welcome pa&ge…"), this, &FileMenu::welcomeWanted), "welcomeAgain");
    addAction(tr("&Open…"), QKeySequence::Open, this, &FileMenu::openWanted);
    addAction(tr("Open s&tudy…"), tr("Ctrl+Shift+O"), &studies, &StudyActions::askToOpen);
    auto* recent = addMenu(tr("Open &recent"));
    recent->setToolTipsVisible(true);
    connect(recent, &QMenu::aboutToShow, this, [this, recent] { listRecentFiles(recent); });
    auto* sampleMenu = addMenu(tr("Open sa&mple"));
    for (const auto& sample : samples())
        sampleMenu->addAction(sample.title, this, [this, sample] { emit sampleWanted(sample); });
    m_modelActions = actions();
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

} // namespace headscope
