#pragma once

#include "app/gui/controls/lazyview.h"
#include "widgets/figures/figure.h"

class QLabel;

namespace headscope {

class HeatmapView;

/// What each head's absence does, on a scale with two signs: measured if it has been, and until then guessed.
class EffectPanel : public LazyView {
    Q_OBJECT

public:
    explicit EffectPanel(Desk& desk, QWidget* parent = nullptr);

    HeatmapView* heatmap() const { return m_heatmap; }
    Figure figure();

private:
    void refresh() override;

    QLabel* m_title;
    QLabel* m_basis;
    HeatmapView* m_heatmap;
    QString m_caveat;
};

} // namespace headscope
