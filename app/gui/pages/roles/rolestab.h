#pragma once

#include "engine/analyses/roles/rolereport.h"

#include <QWidget>

class QComboBox;
class QLabel;
class QProgressBar;
class QPushButton;
class QSpinBox;

namespace headscope {

class PathField;
class RequestChannel;
class RoleResults;
class Workbench;
class Workspace;

/// Finds the heads' roles when the user asks, and puts their badges on the heatmaps.
class RolesTab : public QWidget {
    Q_OBJECT

public:
    explicit RolesTab(Workbench& workbench, QWidget* parent = nullptr);

private:
    QLayout* createControls();
    void showSettings(const RoleRequest& request);
    void startOrCancel();
    void adopt(std::shared_ptr<const RoleReport> report);
    void showStatus();
    void showProgress();

    std::weak_ptr<Workspace> m_set;
    Workbench& m_workbench;
    RequestChannel& m_channel;
    std::shared_ptr<const RoleReport> m_report;
    PathField* m_parse;
    PathField* m_corpus;
    QSpinBox* m_margin;
    QComboBox* m_marginKind;
    QSpinBox* m_sentences;
    QPushButton* m_start;
    QProgressBar* m_progress;
    QLabel* m_status;
    RoleResults* m_results;
};

} // namespace headscope
