#pragma once

#include <QWidget>

namespace headscope {

class TrialControls;
class TrialStore;
class Workbench;

/// The ablation sweep and all but one, under the controls that they share.
class AblationTab : public QWidget {
    Q_OBJECT

public:
    AblationTab(Workbench& workbench, TrialStore& store, QWidget* parent = nullptr);

    /// Shows each in turn for `visit`, and then the one that it showed before.
    void forEachExperiment(const std::function<void()>& visit);

private:
    TrialControls* m_controls;
};

} // namespace headscope
