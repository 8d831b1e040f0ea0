#pragma once

#include <QGridLayout>
#include <map>

class QLabel;

namespace headscope {

/// Makes the label name a field, and its shortcut reach it, also where the field is a box around several controls.
void attachLabel(QLabel* label, QWidget* field);

/// Titled fields whose rows can be hidden. Qt 6.4's QFormLayout misplaces wrapped text once a row is hidden.
class FieldRows : public QGridLayout {
public:
    FieldRows();

    /// An "&" in the title marks the field's shortcut.
    void addRow(const QString& title, QWidget* field);
    void setRowVisible(QWidget* field, bool isVisible);

private:
    std::map<QWidget*, QWidget*> m_titles;
};

} // namespace headscope
