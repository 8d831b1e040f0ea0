#pragma once

#include "app/gui/open/launchoptions.h"
#include "app/gui/state/desk.h"
#include "app/gui/state/settings.h"

#include <QMainWindow>

class QLabel;
class QStackedWidget;
class QToolBar;

namespace headscope {

class MessageBar;
class OpenDialog;
class StudyActions;
class WelcomePage;
class WorkspacePage;
struct Sample;

class MainWindow : public QMainWindow {
    Q_OBJECT

public:
    explicit MainWindow(QWidget* parent = nullptr);
    ~MainWindow() override;

    /// Shows the window as it was last closed, on what the command line names, and offers what a crash has left.
    void start(const LaunchOptions& options);
    /// Asks nothing about what is open. `off` is a mask to start with, in the command line's spelling.
    void open(const OpenRequest& request, const QString& off = {});
    /// What the Open dialog starts with. Its device serves the samples and studies too.
    void prefill(const OpenRequest& request);
    Desk& desk() { return m_desk; }

protected:
    void closeEvent(QCloseEvent* event) override;

private:
    void followDesk();
    void createFileMenu();
    void createEditMenu();
    void createViewMenu();
    void createHelpMenu();
    void confirmAndOpen(const OpenRequest& request, const QString& off = {});
    OpenDialog* showOpenDialog(const OpenRequest& start);
    void showPreferences();
    void takeFiles(const QStringList& paths);
    void openSample(const Sample& sample);
    void openRecent(const RecentFile& file);
    void showWorkspace();

    void showTitle();
    void describeSets();

    Desk m_desk;
    /// Refills the Open dialog, so that a failed attempt need not be typed again.
    OpenRequest m_lastRequest;
    QString m_lastOff;
    bool m_mayClose = false;
    MessageBar* m_messages;
    MessageBar* m_staleness;
    QStackedWidget* m_pages;
    WelcomePage* m_welcome;
    WorkspacePage* m_workspace;
    QToolBar* m_toolBar;
    QLabel* m_description;
    StudyActions* m_studies;
};

} // namespace headscope
