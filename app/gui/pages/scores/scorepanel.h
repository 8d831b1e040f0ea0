#pragma once

#include "engine/analyses/scores/scores.h"
#include "widgets/heatmapview.h"
#include "widgets/look.h"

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
        /// Which test set or slice is scored, where that needs saying.
        QString source;
    };

    explicit ScorePanel(ScoreKind kind, QWidget* parent = nullptr);

    static QString titleOf(ScoreKind kind) { return toQString(scoreTitle(kind)); }
    HeatmapView* heatmap() const { return m_heatmap; }
    void setState(const State& state);
    /// `subject` names the model and the data.
    Figure figure(const QString& subject) const;

private:
    void showCaptions(const ScoreMap& map);

    ScoreKind m_kind;
    State m_state;
    QLabel* m_sample;
    QLabel* m_mask;
    QLabel* m_source;
    QProgressBar* m_progress;
    HeatmapView* m_heatmap;
};

} // namespace headscope
