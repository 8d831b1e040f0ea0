#include "app/gui/shell/mainwindow.h"

#include "app/gui/open/filedrop.h"
#include "app/gui/open/opendialog.h"
#include "app/gui/pages/scores/heatmapsection.h"
#include "app/gui/shell/analysemenu.h"
#include "app/gui/shell/appicon.h"
#include "app/gui/shell/editmenu.h"
#include "app/gui/shell/filemenu.h"
#include "app/gui/shell/notesaction.h"
#include "app/gui/shell/preferencesdialog.h"
#include "app/gui/shell/prunemenu.h"
#include "app/gui/shell/studyactions.h"
#include "app/gui/shell/welcomepage.h"
#include "app/gui/shell/workspacepage.h"
#include "app/gui/state/paths.h"
#include "app/gui/state/studykeeper.h"
#include "engine/core/wording.h"
#include "engine/report/report.h"
#include "widgets/activitybar.h"
#include "widgets/figuresaver.h"
#include "widgets/inputguard.h"
#include "widgets/messagebar.h"
#include "widgets/shortcutpriority.h"

#include <QApplication>
#include <QCloseEvent>
#include <QLabel>
#include <QMenuBar>
#include <QMessageBox>
#include <QScreen>
#include <QStackedWidget>
#include <QStatusBar>
#include <QToolBar>
#include <QVBoxLayout>

namespace headscope {
namespace {

constexpr QSize usualSize(1440, 900);
constexpr QSize roomForFrame(16, 48);

/// The files of the model and of the test sets.
QStringList inputsOf(const Study& study) {
    QStringList inputs;
    for (const auto& set : study.sets) {
        const auto& info = infoOf(set);
        for (const auto* files : {&info.files, &info.dataFiles})
            for (const auto& file : *files)
                inputs << fromPath(file);
    }
    return inputs;
}

} // namespace

MainWindow::MainWindow(QWidget* parent)
    : QMainWindow(parent), m_desk(Preferences::load().threads), m_messages(new MessageBar), m_staleness(new MessageBar),
      m_pages(new QStackedWidget), m_welcome(new WelcomePage), m_workspace(new WorkspacePage(m_desk)),
      m_toolBar(addToolBar(tr("Main"))), m_description(headingLabel({})), m_studies(new StudyActions(m_desk, this)) {
    setWindowTitle("Headscope");
    setWindowIcon(appIcon(128));
    resize(usualSize.boundedTo(screen()->availableSize() - roomForFrame));
    m_pages->addWidget(m_welcome);
    m_pages->addWidget(m_workspace);
    setCentralWidget(new QWidget);
    auto* layout = new QVBoxLayout(centralWidget());
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_messages);
    layout->addWidget(m_staleness);
    layout->addWidget(m_pages, 1);
    m_staleness->setObjectName("staleness");
    m_staleness->forbidDismissing();

    m_description->setObjectName("description");
    m_description->setContentsMargins(8, 0, 8, 0);
    m_description->setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Preferred);
    m_description->setMinimumWidth(1);
    m_toolBar->addWidget(m_description);
    m_toolBar->setMovable(false);
    m_toolBar->toggleViewAction()->setVisible(false);
    m_toolBar->hide();
    createFileMenu();
    createEditMenu();
    createViewMenu();
    menuBar()->addMenu(new AnalyseMenu(m_desk, *m_workspace, this));
    menuBar()->addMenu(new PruneMenu(m_desk, *m_workspace, this));
    createHelpMenu();
    preferShortcuts(this, {tr("Ctrl+D"), tr("Ctrl+E")});

    auto* activity = new ActivityBar;
    statusBar()->addWidget(activity, 1);
    statusBar()->hide();
    for (auto* bar : {activity, m_welcome->activityBar()}) {
        connect(&m_desk.activities, &Activities::changed, bar,
                [this, bar] { bar->setProgress(m_desk.activities.shown()); });
        connect(bar, &ActivityBar::cancelClicked, &m_desk.activities, &Activities::cancelShown);
    }
    connect(m_welcome, &WelcomePage::openClicked, this, [this] { showOpenDialog(m_lastRequest); });
    connect(m_welcome, &WelcomePage::sampleClicked, this, &MainWindow::openSample);
    connect(m_welcome, &WelcomePage::openStudyClicked, m_studies, &StudyActions::askToOpen);
    connect(m_welcome, &WelcomePage::recentFileClicked, this, &MainWindow::openRecent);
    acceptFileDrops(this, [this](const QStringList& paths) { takeFiles(paths); });
    followDesk();
}

void MainWindow::followDesk() {
    connect(&m_desk.document, &Document::opened, this, &MainWindow::showWorkspace);
    connect(&m_desk.document, &Document::secondSetChanged, this, &MainWindow::describeSets);
    connect(&m_desk.keeper, &StudyKeeper::changed, this, &MainWindow::showTitle);
    connect(&m_desk.notices, &Notices::failed, this,
            [this](const QString& message) { m_messages->showMessage(message, Tone::Bad); });
    connect(&m_desk.notices, &Notices::movedOn, m_messages, &MessageBar::hideError);
    // What every figure that is saved says first.
    connect(&m_desk.impact, &LiveImpact::changed, this,
            [this] { setWindowCaveat(this, toQString(caveatOf(m_desk.document.study()))); });
    connect(&m_desk.notices, &Notices::noted, this,
            [this](const QString& message) { m_messages->showMessage(message, Tone::Caution); });
    connect(&m_desk.notices, &Notices::labelsRefused, this, [this](const QString& message, const LabelOffer& offer) {
        m_messages->showMessage(message, Tone::Bad);
        auto request = m_lastRequest;
        request.data.labels = offer.labels;
        m_messages->offerLabels(offer, [this, request, off = m_lastOff] { confirmAndOpen(request, off); });
    });
}

MainWindow::~MainWindow() {
    // The views read the desk, which as a member would go before them.
    delete m_studies;
    qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
    delete takeCentralWidget();
}

void MainWindow::open(const OpenRequest& request, const QString& off) {
    m_lastRequest = request;
    m_lastOff = off;
    m_messages->hide();
    m_desk.opener.open(request, off);
}

void MainWindow::confirmAndOpen(const OpenRequest& request, const QString& off) {
    m_lastRequest = request;
    m_studies->confirmLeaving([this, request, off] { open(request, off); });
}

void MainWindow::prefill(const OpenRequest& request) {
    m_lastRequest = request;
    m_studies->useDevice(request);
}

void MainWindow::start(const LaunchOptions& options) {
    const auto layout = WindowLayout::load();
    const bool fillsScreen = restoreGeometry(layout.geometry) ? isMaximized() : height() < usualSize.height();
    // Qt can restore a size that leaves no room for the frame, which a window manager then does not maximise.
    setWindowState(Qt::WindowNoState);
    resize(size().boundedTo(screen()->availableSize() - roomForFrame));
    setWindowState(fillsScreen ? Qt::WindowMaximized : Qt::WindowNoState);
    m_workspace->restoreLayout(layout);
    show();
    prefill(options.request);
    if (!options.study.isEmpty())
        m_studies->open(options.study);
    else if (!options.request.model.empty())
        open(options.request, options.off);
    m_studies->offerRecovery();
}

void MainWindow::closeEvent(QCloseEvent* event) {
    if (!std::exchange(m_mayClose, false) && m_studies->isWorkAtStake()) {
        event->ignore();
        m_studies->confirmLeaving([this] {
            m_mayClose = true;
            close();
        });
        return;
    }
    WindowLayout layout{saveGeometry()};
    m_workspace->fillLayout(layout);
    layout.save();
}

void MainWindow::createFileMenu() {
    auto* menu = new FileMenu(m_desk, *m_studies, *m_messages, this);
    menuBar()->addMenu(menu);
    m_toolBar->addActions(menu->mainActions());
    connect(menu, &FileMenu::openWanted, this, [this] { showOpenDialog(m_lastRequest); });
    connect(menu, &FileMenu::sampleWanted, this, &MainWindow::openSample);
    connect(menu, &FileMenu::recentFileWanted, this, &MainWindow::openRecent);
}

void MainWindow::createEditMenu() {
    auto* menu = new EditMenu(m_desk, this);
    menuBar()->addMenu(menu);
    m_toolBar->addSeparator();
    m_toolBar->addActions(menu->mainActions());
    connect(menu, &EditMenu::preferencesWanted, this, &MainWindow::showPreferences);
}

void MainWindow::createViewMenu() {
    constexpr double step = 1.5;
    auto* menu = menuBar()->addMenu(tr("&View"));
    auto* heatmaps = m_workspace->heatmaps();
    needingWorkspace(m_desk,
                     menu->addAction(tr("Zoom &in"), QKeySequence::ZoomIn, this, [heatmaps] { heatmaps->zoom(step); }),
                     "zoomIn");
    needingWorkspace(
        m_desk, menu->addAction(tr("Zoom &out"), QKeySequence::ZoomOut, this, [heatmaps] { heatmaps->zoom(1 / step); }),
        "zoomOut");
    needingWorkspace(m_desk, menu->addAction(tr("&All heads"), tr("Ctrl+0"), heatmaps, &HeatmapSection::resetZoom),
                     "resetZoom");
    menu->addAction(needingWorkspace(m_desk, m_workspace->expandAction(), "expandTabsAction"));
    menu->addSeparator();
    auto* notes = new NotesAction(m_desk, *m_messages, this);
    menu->addAction(notes);
    m_toolBar->insertAction(m_toolBar->actions().at(1), notes);
    connect(notes, &NotesAction::reopeningWanted, this,
            [this](const OpenRequest& request) { confirmAndOpen(request); });
}

void MainWindow::createHelpMenu() {
    auto* menu = menuBar()->addMenu(tr("&Help"));
    menu->addAction(tr("&Mouse and keys"), QKeySequence::HelpContents, this, [this] {
        m_messages->showMessage(
            tr("Click a head to switch it off or on, a row's label for its layer, or drag over a range. "
               "With Shift or Ctrl, these select instead. Right-click to show a head's attention without switching it. "
               "Arrow keys move and Space "
               "switches; L locks a head against pruning, and Shift+L its layer. Ctrl+wheel zooms a map; the wheel and "
               "Shift+wheel scroll it."),
            Tone::Muted);
    });
    menu->addAction(tr("&About Headscope"), this, [this] {
        QMessageBox::about(this, tr("About Headscope"),
                           tr("Headscope %1\n\nSee which attention heads of a Transformer matter, and remove the rest. "
                              "After Michel et al. (2019) and Voita et al. (2019).\n\nFree software under the GNU GPL, "
                              "version 3 or later. Built with Qt, QCustomPlot, LibTorch and SentencePiece.")
                               .arg(QApplication::applicationVersion()));
    });
}

OpenDialog* MainWindow::showOpenDialog(const OpenRequest& start) {
    auto* dialog = new OpenDialog(start, m_desk.previewer, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog] { confirmAndOpen(dialog->request()); });
    dialog->open();
    return dialog;
}

void MainWindow::showPreferences() {
    auto* dialog = new PreferencesDialog(Preferences::load(), m_desk.previewer, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog] {
        const auto preferences = dialog->preferences();
        preferences.save();
        applyTheme(preferences.theme);
        m_lastRequest.device = preferences.device;
        m_lastRequest.cacheBytes = preferences.cacheBytes;
        m_studies->useDevice(m_lastRequest);
    });
    dialog->open();
}

void MainWindow::takeFiles(const QStringList& paths) {
    if (const auto& path = paths.front(); path.endsWith(".headscope"))
        return m_studies->confirmAndOpen(path);
    // What is dropped on an open workspace goes with what is open, whatever has failed since.
    showOpenDialog(m_desk.document.info() ? m_desk.document.info()->request : m_lastRequest)->takeFiles(paths);
}

void MainWindow::openRecent(const RecentFile& file) {
    try {
        const auto options =
            parseLaunchOptions(file.arguments, {.device = m_lastRequest.device, .cacheBytes = m_lastRequest.cacheBytes})
                .value_or(LaunchOptions());
        if (options.study.isEmpty())
            confirmAndOpen(options.request);
        else
            m_studies->confirmAndOpen(options.study);
    } catch (const InputError& error) {
        m_messages->showMessage(error.what(), Tone::Bad);
    }
}

void MainWindow::openSample(const Sample& sample) {
    try {
        auto request = sample.unpack();
        request.device = m_lastRequest.device;
        request.precision = m_lastRequest.precision;
        request.cacheBytes = m_lastRequest.cacheBytes;
        confirmAndOpen(request);
    } catch (const std::runtime_error& error) {
        m_messages->showMessage(error.what(), Tone::Bad);
    }
}

void MainWindow::showWorkspace() {
    const auto& info = *m_desk.document.info();
    // A swap has changed the first set since the last request.
    m_lastRequest = info.request;
    m_pages->setCurrentWidget(m_workspace);
    m_workspace->heatmaps()->setFocus();
    m_toolBar->show();
    statusBar()->show();
    showTitle();

    const auto changes = toQStrings(m_desk.document.study().staleness).join(' ');

    m_staleness->setVisible(!changes.isEmpty());
    if (changes.isEmpty())
        return;
    m_staleness->showMessage(tr("Stale: the results shown may no longer hold. %1").arg(changes), Tone::Bad);
    m_staleness->offer(tr("Recompute"), tr("Drops the results, and keeps the masks and their weights"),
                       [this] { m_desk.keeper.recompute(); });
}

void MainWindow::showTitle() {
    const auto& keeper = m_desk.keeper;
    auto name = keeper.path().isEmpty() ? shortModelName(m_desk.document.info()->request.model)
                                        : QFileInfo(keeper.path()).fileName();
    setWindowTitle(name.replace("[*]", "[*][*]") + "[*] – Headscope");
    setWindowModified(keeper.isModified());
}

void MainWindow::describeSets() {
    setInputFiles(this, inputsOf(m_desk.document.study()));
    const auto& info = *m_desk.document.info();
    auto text = toQString(spellWorkspace(info));
    QStringList paths{fromPath(info.folder), fromPath(info.request.data.path)};
    if (const auto& second = m_desk.document.secondSet()) {
        text += tr(" · second set: %1 (%2)")
                    .arg(m_desk.document.nameOf(second), formatCount(std::ssize(infoOf(second).examples)));
        paths << fromPath(infoOf(second).request.data.path);
    }
    m_description->setText(text);
    m_description->setToolTip(plainToolTip(paths.join('\n')));
}

} // namespace headscope
