#include "app/gui/mainwindow.h"

#include "app/gui/analysemenu.h"
#include "app/gui/appicon.h"
#include "app/gui/exportdialog.h"
#include "app/gui/filedrop.h"
#include "app/gui/heatmapsection.h"
#include "app/gui/maskorigin.h"
#include "app/gui/opendialog.h"
#include "app/gui/opensets.h"
#include "app/gui/paths.h"
#include "app/gui/prunemenu.h"
#include "app/gui/secondset.h"
#include "app/gui/secondsetactions.h"
#include "app/gui/welcomepage.h"
#include "app/gui/workspacepage.h"
#include "widgets/inputguard.h"

#include "widgets/activitybar.h"
#include "widgets/messagebar.h"

#include <QApplication>
#include <QClipboard>
#include <QLabel>
#include <QMenuBar>
#include <QMessageBox>
#include <QRegularExpression>
#include <QScreen>
#include <QStackedWidget>
#include <QStatusBar>
#include <QToolBar>
#include <QVBoxLayout>

namespace headscope {

MainWindow::MainWindow(QWidget* parent)
    : QMainWindow(parent), m_messages(new MessageBar), m_pages(new QStackedWidget), m_welcome(new WelcomePage),
      m_workspace(new WorkspacePage(m_workbench)), m_toolBar(addToolBar(tr("Main"))), m_description(headingLabel({})) {
    setWindowTitle("Headscope");
    setWindowIcon(appIcon(128));
    resize(QSize(1440, 900).boundedTo(screen()->availableSize()));
    m_pages->addWidget(m_welcome);
    m_pages->addWidget(m_workspace);
    setCentralWidget(new QWidget);
    auto* layout = new QVBoxLayout(centralWidget());
    layout->setContentsMargins({});
    layout->setSpacing(0);
    layout->addWidget(m_messages);
    layout->addWidget(m_pages, 1);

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
    menuBar()->addMenu(new AnalyseMenu(m_workbench, *m_workspace, this));
    menuBar()->addMenu(new PruneMenu(m_workbench, *m_workspace, this));
    createHelpMenu();

    auto* activity = new ActivityBar;
    statusBar()->addWidget(activity, 1);
    statusBar()->hide();
    for (auto* bar : {activity, m_welcome->activityBar()}) {
        connect(&m_workbench, &Workbench::activityChanged, bar,
                [this, bar] { bar->setProgress(m_workbench.activity()); });
        connect(bar, &ActivityBar::cancelClicked, &m_workbench, &Workbench::cancelActivity);
    }
    connect(m_welcome, &WelcomePage::openClicked, this, [this] { showOpenDialog(m_lastRequest); });
    connect(m_welcome, &WelcomePage::sampleClicked, this, &MainWindow::openSample);
    acceptFileDrops(this, [this](const QStringList& paths) { takeFiles(paths); });
    followWorkbench();
}

void MainWindow::followWorkbench() {
    connect(&m_workbench, &Workbench::opened, this, &MainWindow::showWorkspace);
    connect(&m_workbench, &Workbench::secondSetChanged, this, &MainWindow::describeSets);
    connect(&m_workbench, &Workbench::exported, this, &MainWindow::reportExport);
    connect(&m_workbench, &Workbench::failed, this,
            [this](const QString& message) { m_messages->showMessage(message, Tone::Bad); });
    connect(&m_workbench, &Workbench::noted, this,
            [this](const QString& message) { m_messages->showMessage(message, Tone::Caution); });
    connect(&m_workbench, &Workbench::labelsRefused, this, [this](const QString& message, const LabelOffer& offer) {
        m_messages->showMessage(message, Tone::Bad);
        offerLabels(offer, m_lastRequest, m_lastOff);
    });
    connect(&m_workbench, &Workbench::labelsReviewed, this, &MainWindow::takeLabelReview);
}

MainWindow::~MainWindow() {
    // The views read the workbench, which as a member would go before them.
    qDeleteAll(findChildren<QDialog*>(Qt::FindDirectChildrenOnly));
    delete takeCentralWidget();
}

void MainWindow::open(const OpenRequest& request, const QString& off) {
    m_lastRequest = request;
    m_lastOff = off;
    m_messages->hide();
    m_workbench.open(request, off);
}

QAction* MainWindow::needingWorkspace(QAction* action, const char* name) {
    action->setObjectName(name);
    action->setEnabled(false);
    connect(&m_workbench, &Workbench::opened, action, [action] { action->setEnabled(true); });
    return action;
}

void MainWindow::createFileMenu() {
    auto* menu = menuBar()->addMenu(tr("&File"));
    m_toolBar->addAction(
        menu->addAction(tr("&Open…"), QKeySequence::Open, this, [this] { showOpenDialog(m_lastRequest); }));
    auto* sampleMenu = menu->addMenu(tr("Open &sample"));
    for (const auto& sample : samples())
        sampleMenu->addAction(sample.title, this, [this, sample] { openSample(sample); });
    menu->addSeparator();
    new SecondSetActions(m_workbench, *m_messages, *menu, this);
    menu->addSeparator();
    auto* exportAction =
        menu->addAction(tr("&Export pruned checkpoint…"), tr("Ctrl+E"), this, &MainWindow::showExportDialog);
    exportAction->setIconText(tr("Export…"));
    m_toolBar->addAction(needingWorkspace(exportAction, "exportAction"));
    menu->addSeparator();
    menu->addAction(tr("&Quit"), tr("Ctrl+Q"), this, &QWidget::close);
}

void MainWindow::createEditMenu() {
    auto* menu = menuBar()->addMenu(tr("&Edit"));
    auto* undo = m_workbench.undoStack()->createUndoAction(this);
    undo->setObjectName("undo");
    undo->setIconText(tr("Undo"));
    undo->setShortcut(QKeySequence::Undo);
    auto* redo = m_workbench.undoStack()->createRedoAction(this);
    redo->setObjectName("redo");
    redo->setIconText(tr("Redo"));
    redo->setShortcuts({tr("Ctrl+Shift+Z"), tr("Ctrl+Y")});
    menu->addActions({undo, redo});
    auto* reset = menu->addAction(tr("Re&set: all heads on"), tr("Ctrl+R"), this,
                                  [this] { m_workbench.changeMask({}, tr("Reset")); });
    reset->setIconText(tr("Reset"));
    m_toolBar->addSeparator();
    m_toolBar->addActions({undo, redo, needingWorkspace(reset, "reset")});

    menu->addSeparator();
    const auto copyMask = [this] {
        QApplication::clipboard()->setText(toQString(m_workbench.mask().spelling(m_workbench.info()->layout)));
        if (m_workbench.mask().weights())
            emit m_workbench.noted(tr("The heads were copied, but not the changed weights. An export holds both."));
    };
    needingWorkspace(menu->addAction(tr("&Copy mask"), QKeySequence::Copy, this, copyMask), "copyMask");
    needingWorkspace(menu->addAction(tr("&Paste mask"), QKeySequence::Paste, this, &MainWindow::pasteMask),
                     "pasteMask");
}

void MainWindow::createViewMenu() {
    constexpr double step = 1.5;
    auto* menu = menuBar()->addMenu(tr("&View"));
    auto* heatmaps = m_workspace->heatmaps();
    needingWorkspace(menu->addAction(tr("Zoom &in"), QKeySequence::ZoomIn, this, [heatmaps] { heatmaps->zoom(step); }),
                     "zoomIn");
    needingWorkspace(
        menu->addAction(tr("Zoom &out"), QKeySequence::ZoomOut, this, [heatmaps] { heatmaps->zoom(1 / step); }),
        "zoomOut");
    needingWorkspace(menu->addAction(tr("&All heads"), tr("Ctrl+0"), heatmaps, &HeatmapSection::resetZoom),
                     "resetZoom");
    menu->addAction(needingWorkspace(m_workspace->expandAction(), "expandTabsAction"));
    menu->addSeparator();
    m_showNotes = menu->addAction(tr("&Notes on this model and test set"), this, &MainWindow::showNotes);
    m_showNotes->setObjectName("notes");
    m_showNotes->setVisible(false);
    m_toolBar->insertAction(m_toolBar->actions().at(1), m_showNotes);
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
    auto* dialog = new OpenDialog(start, m_workbench.previewer(), this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog] { open(dialog->request()); });
    dialog->open();
    return dialog;
}

void MainWindow::takeFiles(const QStringList& paths) {
    // What is dropped on an open workspace goes with what is open, whatever has failed since.
    showOpenDialog(m_workbench.info() ? m_workbench.info()->request : m_lastRequest)->takeFiles(paths);
}

void MainWindow::showExportDialog() {
    auto* dialog = new ExportDialog(m_workbench.workspace(), exportRequestOf(m_workbench), this);
    dialog->setAttribute(Qt::WA_DeleteOnClose);
    connect(dialog, &QDialog::accepted, this, [this, dialog] { m_workbench.exportTo(dialog->request()); });
    // It describes the model that was open when it appeared.
    connect(&m_workbench, &Workbench::opened, dialog, &QDialog::reject);
    dialog->open();
}

void MainWindow::openSample(const Sample& sample) {
    try {
        auto request = sample.unpack();
        request.device = m_lastRequest.device;
        request.precision = m_lastRequest.precision;
        request.cacheBytes = m_lastRequest.cacheBytes;
        open(request);
    } catch (const std::runtime_error& error) {
        m_messages->showMessage(error.what(), Tone::Bad);
    }
}

void MainWindow::pasteMask() {
    static const QRegularExpression flagAndQuotes(R"(^\s*--off[\s=]|["'])");
    const auto text = QApplication::clipboard()->text().remove(flagAndQuotes);
    if (text.trimmed().isEmpty())
        m_messages->showMessage(tr("The clipboard holds no mask. Copy one such as enc.0.3,enc.2.* first."), Tone::Bad);
    else
        m_workbench.setMaskFromText(text, tr("Paste mask"));
}

void MainWindow::showWorkspace() {
    const auto& info = *m_workbench.info();
    setWindowTitle(shortModelName(info.request.model) + " – Headscope");
    // A swap has changed the first set since the last request.
    m_lastRequest = info.request;
    m_pages->setCurrentWidget(m_workspace);
    m_workspace->heatmaps()->setFocus();
    m_toolBar->show();
    statusBar()->show();
    m_labelReview = {};
    countNotes();
    showNotes();
}

void MainWindow::describeSets() {
    setInputFiles(this, inputsOf(m_workbench));
    const auto& info = *m_workbench.info();
    auto text = describeWorkspace(info);
    QStringList paths{fromPath(info.folder), fromPath(info.request.data.path)};
    if (const auto& second = m_workbench.secondWorkspace()) {
        text += tr(" · second set: %1 (%2)")
                    .arg(m_workbench.secondSet().nameOf(second), formatCount(std::ssize(infoOf(second).examples)));
        paths << fromPath(infoOf(second).request.data.path);
    }
    m_description->setText(text);
    m_description->setToolTip(plainToolTip(paths.join('\n')));
}

void MainWindow::takeLabelReview(const Evaluation& evaluation) {
    const bool isShowing = !m_labelReview.warning.isEmpty() && m_messages->text().startsWith(m_labelReview.warning);
    m_labelReview.warning = toQString(evaluation.labelWarning);
    m_labelReview.betterLabels = evaluation.betterLabels;
    countNotes();
    // A warning that is showing follows the running estimate; one that was dismissed does not come back.
    if (isShowing || (!m_labelReview.warning.isEmpty() && !std::exchange(m_labelReview.hasBeenShown, true)))
        showNotes();
}

QStringList MainWindow::notes() const {
    auto notes = toQStrings(m_workbench.info()->notes);
    if (!m_labelReview.warning.isEmpty())
        notes.prepend(m_labelReview.warning);
    return notes;
}

void MainWindow::countNotes() {
    m_showNotes->setVisible(!notes().isEmpty());
    m_showNotes->setIconText(tr("Notes (%1)").arg(notes().size()));
}

void MainWindow::showNotes() {
    if (notes().isEmpty()) {
        // A button of the previous workspace's message would reopen that one.
        m_messages->hide();
        return;
    }
    m_messages->showMessage(notes().join('\n'), Tone::Caution);
    if (m_labelReview.betterLabels)
        offerLabels(*m_labelReview.betterLabels, m_workbench.info()->request, {});
}

void MainWindow::offerLabels(const LabelOffer& offer, OpenRequest request, const QString& off) {
    request.data.labels = offer.labels;
    m_messages->offerLabels(offer, [this, request, off] { open(request, off); });
}

void MainWindow::reportExport(const ExportReport& report) {
    m_messages->showMessage(describeExport(report), Tone::Good);
}

} // namespace headscope
