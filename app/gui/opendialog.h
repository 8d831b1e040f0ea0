#pragma once

#include "engine/core/requests.h"

#include <QDialog>

class QLineEdit;
class QSpinBox;

namespace headscope {

class PathField;

/// Asks for a model and a test set. It checks nothing: the engine does, off the GUI thread.
class OpenDialog : public QDialog {
    Q_OBJECT

public:
    explicit OpenDialog(const OpenRequest& previous, QWidget* parent = nullptr);
    OpenRequest request() const;

private:
    OpenRequest m_previous;
    PathField* m_model;
    PathField* m_data;
    PathField* m_reference;
    QLineEdit* m_prefix;
    QLineEdit* m_textColumn;
    QLineEdit* m_pairColumn;
    QLineEdit* m_labelColumn;
    QLineEdit* m_labels;
    QSpinBox* m_limit;
};

} // namespace headscope
