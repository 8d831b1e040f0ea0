#pragma once

#include "app/gui/state/desk.h"

#include <QWidget>

class QLabel;
class QToolButton;

namespace headscope {

/// The strip's parts on the mask, and on the speed and the size that the model would have without its heads.
class MaskCell : public QWidget {
    Q_OBJECT

public:
    explicit MaskCell(Desk& desk, QWidget* parent = nullptr);

private:
    void refresh();

    Desk& m_desk;
    QLabel* m_weights;
    QLabel* m_headsOff;
};

class CostCells : public QWidget {
    Q_OBJECT

public:
    explicit CostCells(Desk& desk, QWidget* parent = nullptr);

private:
    void refresh();

    Desk& m_desk;
    QLabel* m_speedBasis;
    QLabel* m_speed;
    QToolButton* m_time;
    QLabel* m_sizeBasis;
    QLabel* m_size;
    /// Of the open model, at the data's typical length.
    Footprint m_whole;
    int m_length = 0;
};

} // namespace headscope
