#pragma once

#include "engine/prune/prunerequest.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;

namespace headscope {

/// What a search for speed asks besides its goal and its data.
class SpeedControls : public QWidget {
    Q_OBJECT

public:
    explicit SpeedControls(QWidget* parent = nullptr);

    bool hasParts() const;
    void fill(PruneRequest& request) const;
    void showOptionsOf(const PruneRequest& request);

signals:
    void changed();

private:
    std::map<PrunedPart, QCheckBox*> m_parts;
    QComboBox* m_shapes;
    QDoubleSpinBox* m_minutes;
};

} // namespace headscope
