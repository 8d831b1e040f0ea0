#pragma once

#include "engine/analyses/scores/scores.h"
#include "widgets/look.h"
#include "widgets/plots/heatmapview.h"

class QBoxLayout;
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
    /// Alone it has the width for its captions in one line, which leaves the map more height.
    void setAlone(bool isAlone);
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
    QBoxLayout* m_captions;
};

} // namespace headscope
