#pragma once

#include "app/gui/workbench.h"

#include <QMainWindow>

class QLabel;
class QStackedWidget;
class QToolBar;

namespace headscope {

class MessageBar;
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
    void createFileMenu();
    void createEditMenu();
    void createViewMenu();
    void createHelpMenu();
    QAction* needingWorkspace(QAction* action, const char* name);
    void showOpenDialog();
    void showExportDialog();
    void openSample(const Sample& sample);
    void pasteMask();
    void showWorkspace();
    void reportExport(const ExportReport& report);

    Workbench m_workbench;
    /// Refills the Open dialog, so that a failed attempt need not be typed again.
    OpenRequest m_lastRequest;
    MessageBar* m_messages;
    QStackedWidget* m_pages;
    WelcomePage* m_welcome;
    WorkspacePage* m_workspace;
    QToolBar* m_toolBar;
    QLabel* m_description;
};

} // namespace headscope
