#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QLabel;

namespace headscope {

class FieldForm;
class PageHeader;
class RoleResults;

/// Finds the heads' roles when the user asks, and puts their badges on the heatmaps.
class RolesPage : public QWidget {
    Q_OBJECT

public:
    explicit RolesPage(Desk& desk, QWidget* parent = nullptr);

private:
    void startOrCancel();
    void showRoles();
    void showProgress();

    Desk& m_desk;
    FieldForm* m_form;
    PageHeader* m_header;
    QLabel* m_status;
    RoleResults* m_results;
};

} // namespace headscope
