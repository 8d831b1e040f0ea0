#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QCheckBox;
class QComboBox;
class QDoubleSpinBox;

namespace headscope {

/// What a search for speed asks besides its data. It is timed on the batch that the latency view shows.
class SpeedControls : public QWidget {
    Q_OBJECT

public:
    explicit SpeedControls(Desk& desk, QWidget* parent = nullptr);

    bool hasDrop() const;
    bool hasParts() const;
    void fill(PruneRequest& request) const;

signals:
    void changed();

private:
    Desk& m_desk;
    QDoubleSpinBox* m_speedUp;
    QCheckBox* m_hasDrop;
    std::map<PrunedPart, QCheckBox*> m_parts;
    QComboBox* m_shapes;
    QDoubleSpinBox* m_minutes;
};

} // namespace headscope
