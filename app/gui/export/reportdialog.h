#pragma once

#include <QDialog>

class QCheckBox;
class QComboBox;
class QLabel;
class QLineEdit;

namespace headscope {

class PathField;
struct Desk;

/// Asks for a report's sections, format and place, and has it written. It deletes itself.
class ReportDialog : public QDialog {
    Q_OBJECT

public:
    ReportDialog(Desk& desk, QWidget* window);

    void accept() override;

private:
    QString path() const;
    void showTarget();

    Desk& m_desk;
    QList<QCheckBox*> m_sections;
    QComboBox* m_format;
    PathField* m_folder;
    QLineEdit* m_name;
    QLabel* m_problem;
    QPushButton* m_save = nullptr;
};

} // namespace headscope
