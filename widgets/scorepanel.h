#pragma once

#include "widgets/heatmapview.h"

class QLabel;
class QProgressBar;

namespace headscope {

/// A heatmap under its title, with a caption that says which mask and sample it shows and whether it is final.
class ScorePanel : public QWidget {
    Q_OBJECT

public:
    struct State {
        std::optional<ScoreMap> map;
        HeadMask currentMask;
        bool isRunning = false;
        bool showsRaw = false;
    };

    explicit ScorePanel(ScoreKind kind, QWidget* parent = nullptr);

    static QString titleOf(ScoreKind kind);
    HeatmapView* heatmap() const { return m_heatmap; }
    void setState(const State& state);

private:
    ScoreKind m_kind;
    QLabel* m_sample;
    QLabel* m_mask;
    QProgressBar* m_progress;
    HeatmapView* m_heatmap;
};

} // namespace headscope
