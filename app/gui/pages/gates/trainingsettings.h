#pragma once

#include "engine/analyses/gates/gatelevels.h"

#include <QDialog>

class QComboBox;
class QDoubleSpinBox;
class QSpinBox;

namespace headscope {

class PathField;

/// The settings of a gates run that are seldom changed. They take effect as they are typed.
class TrainingSettings : public QDialog {
    Q_OBJECT

public:
    explicit TrainingSettings(QWidget* parent);

    /// Leaves the folder empty if the user has.
    void fill(GatesRequest& request) const;

signals:
    void changed();

private:
    QSpinBox* m_batchTokens;
    QDoubleSpinBox* m_rate;
    QComboBox* m_precision;
    PathField* m_folder;
    PathField* m_parses;
};

} // namespace headscope
