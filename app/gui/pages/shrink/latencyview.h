#pragma once

#include "app/gui/controls/lazyview.h"

class QLabel;
class QPushButton;
class QSpinBox;

namespace headscope {

class CurvePlot;

/// The curves' quality against their measured latency, under the controls that time them.
class LatencyView : public LazyView {
    Q_OBJECT

public:
    explicit LatencyView(Desk& desk, QWidget* parent = nullptr);
    CurvePlot* plot() const { return m_plot; }

private:
    void refresh() override;

    QPushButton* m_measure;
    QSpinBox* m_batch;
    QSpinBox* m_length;
    QLabel* m_status;
    CurvePlot* m_plot;
};

} // namespace headscope
