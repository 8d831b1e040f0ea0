#pragma once

#include "app/gui/state/desk.h"

namespace headscope {

/// One value per head, on one test set.
struct ScoreSource {
    WorkspaceHandle set;
    /// None: the change in `metric` with each head off alone.
    std::optional<ScoreKind> score;
    Metric metric = Metric::Kl;

    bool isAblation() const { return !score; }
    /// As in "LRP relevance" or "Ablation: BLEU".
    QString title() const;
    QString explanation() const;
    /// As the compare command spells it: "lrp" or "ablation:bleu".
    std::string spelling() const;
};

/// Finds any score on either test set, and computes those that are missing. The calibration set's scores are the
/// heatmaps' own, so everything else is taken under the mask that those have.
class ScoreCatalogue {

public:
    struct Entry {
        HeadScores values;
        bool isComplete = false;
        bool isRunning = false;
        /// Which examples it rests on.
        QString basis;
        /// Why it is not final, or not comparable with the others.
        QString caveat;
    };

    explicit ScoreCatalogue(Desk& desk) : m_desk(desk) {}

    Entry find(const ScoreSource& source) const;
    /// Unless it is complete or running.
    void compute(const ScoreSource& source);
    void stop(const ScoreSource& source);
    /// For any but an ablation. Null if there is none.
    const ScoreAnalysis* scoresOf(const ScoreSource& source) const;
    /// For an ablation, with the trials that the study has.
    SweepAnalysis sweepOf(const ScoreSource& source) const;
    HeadMask mask() const;

private:
    Entry findAblation(const ScoreSource& source) const;
    bool isOnHeatmaps(const ScoreSource& source) const;
    /// For a score on the set that the heatmaps do not show.
    ScoreAnalysis questionFor(const ScoreSource& source) const;

    Desk& m_desk;
};

} // namespace headscope
