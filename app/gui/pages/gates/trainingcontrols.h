#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QLineEdit;
class QSpinBox;

namespace headscope {

class TrainingSettings;

/// The row that says what to train: mode, levels, length and data.
class TrainingControls : public QWidget {
    Q_OBJECT

public:
    explicit TrainingControls(Desk& desk, QWidget* parent = nullptr);

    /// Needs an open workspace. Throws InputError if there is nothing that can be trained.
    GateAnalysis question() const;

signals:
    void changed();

private:
    GateMode mode() const;
    std::vector<GateTarget> targets() const;
    void followModel();
    void suggestTargets();
    void showChoices();

    Desk& m_desk;
    QComboBox* m_mode;
    QComboBox* m_kinds;
    QComboBox* m_targetKind;
    QLineEdit* m_targets;
    QCheckBox* m_control;
    QSpinBox* m_steps;
    TrainingSettings* m_settings;
};

} // namespace headscope
