#pragma once

#include "app/gui/state/desk.h"
#include "app/gui/state/settings.h"

#include <QMenu>
#include <QThreadPool>

namespace headscope {

class MessageBar;
class StudyActions;

struct Sample;

/// Studies, recent files and exports. Opening a model is left to the window, which remembers what was last asked for.
class FileMenu : public QMenu {
    Q_OBJECT

public:
    FileMenu(Desk& desk, StudyActions& studies, MessageBar& messages, QWidget* window);

    /// Open, Save and Export.
    const QList<QAction*>& mainActions() const { return m_mainActions; }
    /// Once the sentences have been compared, it is written on another thread, which finishes before the menu is
    /// destroyed.
    void exportReport(const QString& path);
    /// It is measured on `set`.
    void exportCheckpoint(const WorkspaceHandle& set, const ExportRequest& request);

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
    void writeReports();

    Desk& m_desk;

    QWidget* m_window;
    MessageBar& m_messages;
    RequestChannel& m_exporting;
    QList<QAction*> m_mainActions;
    /// Those that wait for the sentences.
    QStringList m_reports;
    QThreadPool m_writer;
};

/// Names the action, and disables it until a model is open.
QAction* needingWorkspace(const Desk& desk, QAction* action, const char* name);

} // namespace headscope
