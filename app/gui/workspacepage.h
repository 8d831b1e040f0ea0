#pragma once

#include "app/gui/workbench.h"

#include <QWidget>

namespace headscope {

class HeatmapSection;

/// What the window shows of an open model.
class WorkspacePage : public QWidget {
    Q_OBJECT

public:
    explicit WorkspacePage(Workbench& workbench, QWidget* parent = nullptr);
    HeatmapSection* heatmaps() const { return m_heatmaps; }

private:
    HeatmapSection* m_heatmaps;
};

/// The model, its task, the test set and the device in one line.
QString describeWorkspace(const WorkspaceInfo& info);

} // namespace headscope
