#pragma once

#include "engine/core/openrequest.h"
#include "engine/core/tasks/task.h"

#include <QWidget>

class QComboBox;
class QLineEdit;
class QSpinBox;

namespace headscope {

class PathField;

/// The Open dialog's row for a file that can serve in several ways. It shows what the model's task allows.
class TaskFields : public QWidget {
    Q_OBJECT

public:
    explicit TaskFields(const OpenRequest& previous, QWidget* parent = nullptr);

    /// Null while the model is not known.
    void showFor(Task task);
    void fill(OpenRequest& request) const;

signals:
    void changed();

private:
    QComboBox* m_measure;
    QSpinBox* m_shots;
    PathField* m_shotsFrom;
    QComboBox* m_chat;
    QLineEdit* m_system;
    QWidget* m_prompting;
    Task m_task = nullptr;
};

} // namespace headscope
