#pragma once

#include "app/gui/state/desk.h"
#include "app/gui/state/settings.h"

#include <QMenu>

namespace headscope {

class MessageBar;
class StudyActions;

struct Sample;

/// Studies, recent files and exports. Opening a model is left to the window, which remembers what was last asked for.
class FileMenu : public QMenu {
    Q_OBJECT

public:
    FileMenu(Desk& desk, StudyActions& studies, MessageBar& messages, QWidget* window);

    /// For the strip's menus.
    const QList<QAction*>& modelActions() const { return m_modelActions; }
    const QList<QAction*>& setActions() const { return m_setActions; }
    const QList<QAction*>& shareActions() const { return m_shareActions; }

signals:
    void welcomeWanted();
    void openWanted();
    void sampleWanted(const headscope::Sample& sample);
    void recentFileWanted(const headscope::RecentFile& file);

private:
    void addOpenActions(StudyActions& studies);
    void listRecentFiles(QMenu* menu);
    void addShareActions(MessageBar& messages, QWidget* window);

    Desk& m_desk;
    QList<QAction*> m_modelActions;
    QList<QAction*> m_setActions;
    QList<QAction*> m_shareActions;
};

/// Names the action, and disables it until a model is open.
QAction* needingWorkspace(const Desk& desk, QAction* action, const char* name);

} // namespace headscope
