#pragma once

#include "app/gui/open/launchoptions.h"
#include "app/gui/open/samples.h"
#include "app/gui/state/desk.h"
#include "app/gui/state/settings.h"

#include <QMainWindow>

class QStackedWidget;

namespace headscope {

class ActivityBar;
class MessageBar;
class OpenDialog;
class StudyActions;
class WelcomePage;
class WorkspacePage;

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
    /// Returns the strip, which repeats some of their actions.
    QWidget* createMenus();
    QMenu* createViewMenu();
    void follow(WelcomePage* welcome);
    void showWelcomeAgain();
    void confirmAndOpen(const OpenRequest& request, const QString& off = {}, Goal goal = Goal::None);
    OpenDialog* showOpenDialog(const OpenRequest& start, Goal goal = Goal::None);
    void showPreferences();
    void takeFiles(const QStringList& paths);
    void openSample(const Sample& sample);
    void openRecent(const RecentFile& file);
    void showWorkspace();

    void showTitle();
    void showFirstPage();
    void showActivity(ActivityBar& bar) const;

    Desk m_desk;
    /// Refills the Open dialog, so that a failed attempt need not be typed again.
    OpenRequest m_lastRequest;
    QString m_lastOff;
    /// Of what is being opened.
    Goal m_goal = Goal::None;
    /// Where the last start left off, for the first study that opens.
    QString m_lastPage;
    bool m_mayClose = false;
    MessageBar* m_messages;
    MessageBar* m_staleness;
    QStackedWidget* m_pages;
    WelcomePage* m_welcome;
    WorkspacePage* m_workspace;
    QWidget* m_strip = nullptr;
    StudyActions* m_studies;
};

} // namespace headscope
