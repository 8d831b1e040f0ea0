#pragma once

#include <QWidget>

namespace headscope {

class TrialStore;
class Workbench;

/// The ablation sweep and all but one, under the controls that they share.
class AblationTab : public QWidget {
    Q_OBJECT

public:
    AblationTab(Workbench& workbench, TrialStore& store, QWidget* parent = nullptr);
};

} // namespace headscope
