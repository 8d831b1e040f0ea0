#pragma once

#include <QFileDialog>

class QLineEdit;

namespace headscope {

/// A line edit with a Browse button.
class PathField : public QWidget {
    Q_OBJECT

public:
    PathField(const QString& name, QFileDialog::FileMode mode, const QString& placeholder, QWidget* parent = nullptr);

    QLineEdit* edit() const { return m_edit; }
    QString text() const;

private:
    void browse(QFileDialog::FileMode mode);

    QLineEdit* m_edit;
};

} // namespace headscope
