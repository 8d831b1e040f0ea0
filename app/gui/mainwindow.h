#pragma once

#include "app/gui/workbench.h"

#include <QMainWindow>

class QLabel;
class QStackedWidget;
class QToolBar;

namespace headscope {

class MessageBar;
class OpenDialog;
class WelcomePage;
class WorkspacePage;
struct Sample;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    explicit MainWindow(QWidget* parent = nullptr);
    ~MainWindow() override;

    /// `off` is a mask to start with, in the command line's spelling.
    void open(const OpenRequest& request, const QString& off = {});
    /// What the Open dialog starts with. Its device serves the samples too.
    void prefill(const OpenRequest& request) { m_lastRequest = request; }
    Workbench& workbench() { return m_workbench; }

private:
    void followWorkbench();
    void createFileMenu();
    void createEditMenu();
    void createViewMenu();
    void createHelpMenu();
    QAction* needingWorkspace(QAction* action, const char* name);
    OpenDialog* showOpenDialog(const OpenRequest& start);
    void takeFiles(const QStringList& paths);
    void showExportDialog();
    void openSample(const Sample& sample);
    void pasteMask();
    void showWorkspace();
    void describeSets();
    void takeLabelReview(const Evaluation& evaluation);
    /// The open workspace's, after its label warning if it has one.
    QStringList notes() const;
    void countNotes();
    void showNotes();
    void offerLabels(const LabelOffer& offer, OpenRequest request, const QString& off);
    void reportExport(const ExportReport& report);

    Workbench m_workbench;
    /// Refills the Open dialog, so that a failed attempt need not be typed again.
    OpenRequest m_lastRequest;
    QString m_lastOff;
    struct LabelReview {
        QString warning;
        std::optional<LabelOffer> betterLabels;
        bool hasBeenShown = false;
    } m_labelReview;
    QAction* m_showNotes = nullptr;
    MessageBar* m_messages;
    QStackedWidget* m_pages;
    WelcomePage* m_welcome;
    WorkspacePage* m_workspace;
    QToolBar* m_toolBar;
    QLabel* m_description;
};

} // namespace headscope
