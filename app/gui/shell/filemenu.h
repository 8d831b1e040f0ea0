#pragma once

#include "app/gui/state/settings.h"
#include "app/gui/state/workbench.h"

#include <QMenu>
#include <QThreadPool>

namespace headscope {

class MessageBar;
class StudyActions;
class WorkspacePage;
struct Sample;

/// Studies, recent files and exports. Opening a model is left to the window, which remembers what was last asked for.
class FileMenu : public QMenu {
    Q_OBJECT

public:
    FileMenu(Workbench& workbench, WorkspacePage& page, StudyActions& studies, MessageBar& messages, QWidget* window);

    /// Open, Save and Export.
    const QList<QAction*>& mainActions() const { return m_mainActions; }
    /// Once the sentences have been compared, it is written on another thread, which finishes before the menu is
    /// destroyed.
    void exportReport(const QString& path);

signals:
    void openWanted();
    void sampleWanted(const headscope::Sample& sample);
    void recentFileWanted(const headscope::RecentFile& file);
    void reportWritten(const QString& path);

private:
    void addOpenActions(StudyActions& studies);
    void listRecentFiles(QMenu* menu);
    void showExportDialog();
    void askForReport();
    void writeReport(const QString& path);

    Workbench& m_workbench;
    WorkspacePage& m_page;
    QWidget* m_window;
    QList<QAction*> m_mainActions;
    QThreadPool m_writer;
};

/// Names the action, and disables it until a model is open.
QAction* needingWorkspace(const Workbench& workbench, QAction* action, const char* name);

} // namespace headscope
