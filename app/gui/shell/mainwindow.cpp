#include "app/gui/shell/mainwindow.h"

#include "app/gui/open/filedrop.h"
#include "app/gui/open/opendialog.h"
#include "app/gui/pages/heads/headspage.h"
#include "app/gui/pages/heads/heatmapsection.h"
#include "app/gui/pages/shrink/shrinkpage.h"
#include "app/gui/pages/tryit/tryitpage.h"
#include "app/gui/shell/analysemenu.h"
#include "app/gui/shell/appicon.h"
#include "app/gui/shell/editmenu.h"
#include "app/gui/shell/filemenu.h"
#include "app/gui/shell/helpmenu.h"
#include "app/gui/shell/notesaction.h"
#include "app/gui/shell/preferencesdialog.h"
#include "app/gui/shell/shrinkmenu.h"
#include "app/gui/shell/statusstrip.h"
#include "app/gui/shell/studyactions.h"
#include "app/gui/shell/weightsquestion.h"
#include "app/gui/shell/welcomepage.h"
#include "app/gui/shell/workspacepage.h"
#include "app/gui/state/paths.h"
#include "app/gui/state/studykeeper.h"
#include "engine/core/wording.h"
#include "engine/report/report.h"
#include "widgets/activitybar.h"
#include "widgets/figures/figuresaver.h"
#include "widgets/inputguard.h"
#include "widgets/layouts.h"
#include "widgets/messagebar.h"
#include "widgets/shortcutpriority.h"

#include <QApplication>
#include <QCloseEvent>
#include <QDialog>
#include <QMenuBar>
#include <QScreen>
#include <QStackedWidget>
#include <QStatusBar>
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
      m_studies(new StudyActions(m_desk, this)) {
    setWindowTitle("Headscope");
    setWindowIcon(appIcon(128));
    resize(usualSize.boundedTo(screen()->availableSize() - roomForFrame));
    m_pages->addWidget(m_welcome);
    m_pages->addWidget(m_workspace);
    setCentralWidget(new QWidget);
    m_strip = createMenus();
    m_strip->hide();
    auto* layout = columnIn(centralWidget(), 0);
    layout->addWidget(m_strip);
    layout->addWidget(divider(Qt::Horizontal));
    layout->addWidget(m_staleness);
    layout->addWidget(m_pages, 1);
    layout->addWidget(divider(Qt::Horizontal));
    m_messages->setObjectName("messages");
    m_messages->floatOver(centralWidget());
    m_staleness->setObjectName("staleness");
    m_staleness->forbidDismissing();
    preferShortcuts(this, {tr("Ctrl+D"), tr("Ctrl+E"), tr("Ctrl+K")});

    auto* activity = new ActivityBar;
    statusBar()->addWidget(activity, 1);
    statusBar()->hide();
    for (auto* bar : {activity, m_welcome->activityBar()}) {
        connect(&m_desk.activities, &Activities::changed, bar, [this, bar] { showActivity(*bar); });
        connect(bar, &ActivityBar::cancelClicked, &m_desk.activities, &Activities::cancelShown);
    }
    follow(m_welcome);
    askBeforeDroppingWeights(m_desk, this);
    acceptFileDrops(this, [this](const QStringList& paths) { takeFiles(paths); });
    followDesk();
}

void MainWindow::follow(WelcomePage* welcome) {
    connect(welcome, &WelcomePage::openClicked, this, [this](Goal goal, const QString& model) {
        auto request = m_lastRequest;
        if (!model.isEmpty())
            request = {.model = model.toStdString(),
                       .data = request.data,
                       .device = request.device,
                       .cacheBytes = request.cacheBytes};
        showOpenDialog(request, goal);
    });
    connect(welcome, &WelcomePage::sampleClicked, this, &MainWindow::openSample);
    connect(welcome, &WelcomePage::openStudyClicked, m_studies, &StudyActions::askToOpen);
    connect(welcome, &WelcomePage::recentFileClicked, this, &MainWindow::openRecent);
}

/// Over the open model, which stays until another is chosen.
void MainWindow::showWelcomeAgain() {
    auto* dialog = new QDialog(this);
    dialog->setWindowTitle(tr("Welcome page"));
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    auto* welcome = new WelcomePage;
    auto* layout = new QVBoxLayout(dialog);
    layout->addWidget(welcome, 1);
    layout->addWidget(buttonsOf(dialog, QDialogButtonBox::Cancel));
    connect(welcome, &WelcomePage::openClicked, dialog, &QDialog::accept);
    connect(welcome, &WelcomePage::sampleClicked, dialog, &QDialog::accept);
    connect(welcome, &WelcomePage::openStudyClicked, dialog, &QDialog::accept);
    connect(welcome, &WelcomePage::recentFileClicked, dialog, &QDialog::accept);
    follow(welcome);
    dialog->resize(size() * 0.9);
    dialog->open();
}

void MainWindow::showActivity(ActivityBar& bar) const {
    const bool isInStages = m_desk.curves.running() || m_desk.refitter.refitting();
    const auto whole = m_desk.curves.running() ? m_desk.pruningClock.describe() : tr("one of several stages");
    bar.setProgress(m_desk.activities.shown(), isInStages ? whole : QString());
}

void MainWindow::followDesk() {
    connect(&m_desk.document, &Document::opened, this, &MainWindow::showWorkspace);
    connect(&m_desk.document, &Document::secondSetChanged, this,
            [this] { setInputFiles(this, inputsOf(m_desk.document.study())); });
    connect(&m_desk.document, &Document::begun, this, &MainWindow::showFirstPage);
    connect(&m_desk.document, &Document::restored, this, [this] {
        if (!m_lastPage.isEmpty())
            m_workspace->showPage(std::exchange(m_lastPage, {}));
    });
    connect(&m_desk.notices, &Notices::succeeded, this,
            [this](const QString& message) { m_messages->showMessage(message, Tone::Good); });
    connect(&m_desk.keeper, &StudyKeeper::changed, this, &MainWindow::showTitle);
    connect(&m_desk.notices, &Notices::failed, this,
            [this](const QString& message) { m_messages->showMessage(message, Tone::Bad); });
    connect(&m_desk.notices, &Notices::movedOn, m_messages, &MessageBar::hideError);
    for (const auto* page : m_workspace->pageActions())
        connect(page, &QAction::triggered, m_messages, &MessageBar::leave);
    // What every figure that is saved says first.
    connect(&m_desk.impact, &LiveImpact::changed, this,
            [this] { setWindowCaveat(this, toQString(caveatOf(m_desk.document.study()))); });
    connect(&m_desk.notices, &Notices::noted, this,
            [this](const QString& message) { m_messages->showMessage(message, Tone::Caution); });
    connect(&m_desk.notices, &Notices::labelsRefused, this, [this](const QString& message, const LabelOffer& offer) {
        m_messages->showMessage(message, Tone::Bad);
        auto request = m_lastRequest;
        request.data.labels = offer.labels;
        m_messages->offerLabels(offer, [this, request, off = m_lastOff] { confirmAndOpen(request, off, m_goal); });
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

void MainWindow::confirmAndOpen(const OpenRequest& request, const QString& off, Goal goal) {
    m_goal = goal;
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
    m_lastPage = layout.page;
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
    WindowLayout{saveGeometry(), m_desk.document.info() ? m_workspace->currentKey() : m_lastPage}.save();
}

QWidget* MainWindow::createMenus() {
    auto* file = new FileMenu(m_desk, *m_studies, *m_messages, this);
    connect(file, &FileMenu::welcomeWanted, this, &MainWindow::showWelcomeAgain);
    connect(file, &FileMenu::openWanted, this, [this] { showOpenDialog(m_lastRequest); });
    connect(file, &FileMenu::sampleWanted, this, &MainWindow::openSample);
    connect(file, &FileMenu::recentFileWanted, this, &MainWindow::openRecent);
    auto* edit = new EditMenu(m_desk, this);
    connect(edit, &EditMenu::preferencesWanted, this, &MainWindow::showPreferences);
    auto* view = createViewMenu();
    auto* notes = new NotesAction(m_desk, *m_messages, this);
    view->addAction(notes);
    connect(notes, &NotesAction::reopeningWanted, this,
            [this](const OpenRequest& request) { confirmAndOpen(request); });
    auto* help = new HelpMenu(m_desk, this);
    for (auto* menu : std::initializer_list<QMenu*>{file, edit, view, new AnalyseMenu(m_desk, *m_workspace, this),
                                                    new ShrinkMenu(m_desk, *m_workspace, this), help})
        menuBar()->addMenu(menu);
    return new StatusStrip(m_desk, {file->modelActions(), file->setActions() + QList<QAction*>{notes},
                                    edit->mainActions() + QList{help->searchAction()}, file->shareActions()});
}

QMenu* MainWindow::createViewMenu() {
    constexpr double step = 1.5;
    auto* menu = new QMenu(tr("&View"), this);
    for (auto* action : m_workspace->pageActions())
        menu->addAction(needingWorkspace(m_desk, action, "showPage"));
    menu->addAction(needingWorkspace(m_desk, m_workspace->inspectorAction(), "showInspector"));
    menu->addSeparator();
    auto* heatmaps = m_workspace->heads()->heatmaps();
    needingWorkspace(m_desk,
                     menu->addAction(tr("&Zoom in"), QKeySequence::ZoomIn, this, [heatmaps] { heatmaps->zoom(step); }),
                     "zoomIn");
    needingWorkspace(
        m_desk, menu->addAction(tr("Zoom &out"), QKeySequence::ZoomOut, this, [heatmaps] { heatmaps->zoom(1 / step); }),
        "zoomOut");
    needingWorkspace(m_desk, menu->addAction(tr("&All heads"), tr("Ctrl+0"), heatmaps, &HeatmapSection::resetZoom),
                     "resetZoom");
    menu->addSeparator();
    return menu;
}

OpenDialog* MainWindow::showOpenDialog(const OpenRequest& start, Goal goal) {
    auto* dialog = new OpenDialog(start, m_desk.previewer, this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog, goal] { confirmAndOpen(dialog->request(), {}, goal); });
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
        confirmAndOpen(request, {}, sample.goal);
    } catch (const std::runtime_error& error) {
        m_messages->showMessage(error.what(), Tone::Bad);
    }
}

void MainWindow::showWorkspace() {
    const auto& info = *m_desk.document.info();
    // A swap has changed the first set since the last request.
    m_lastRequest = info.request;
    m_pages->setCurrentWidget(m_workspace);
    m_strip->show();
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

void MainWindow::showFirstPage() {
    const auto goal = std::exchange(m_goal, Goal::None);
    m_lastPage.clear();
    if (goal == Goal::Faster)
        m_workspace->showPage(m_workspace->shrink());
    else if (goal == Goal::Chat || !m_desk.document.hasData())
        m_workspace->showPage(m_workspace->tryIt());
    else
        m_workspace->showPage(m_workspace->heads());
}

} // namespace headscope
