#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QLabel;
class QProgressBar;
class QPushButton;

namespace headscope {

class FieldForm;
class RoleResults;

/// Finds the heads' roles when the user asks, and puts their badges on the heatmaps.
class RolesTab : public QWidget {
    Q_OBJECT

public:
    explicit RolesTab(Desk& desk, QWidget* parent = nullptr);

private:
    void startOrCancel();
    void showRoles();
    void showProgress();

    Desk& m_desk;
    FieldForm* m_form;
    QPushButton* m_start;
    QProgressBar* m_progress;
    QLabel* m_status;
    RoleResults* m_results;
};

} // namespace headscope
