#pragma once

#include "app/gui/state/trialstore.h"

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
class ScoreCatalogue : public QObject {
    Q_OBJECT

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

    ScoreCatalogue(Workbench& workbench, TrialStore& store, QObject* parent);

    Entry find(const ScoreSource& source) const;
    /// Unless it is complete or running.
    void compute(const ScoreSource& source);
    void stop(const ScoreSource& source);
    /// For any but an ablation.
    std::optional<ScoreMap> mapOf(const ScoreSource& source) const;
    /// For an ablation.
    TrialPlan planOf(const ScoreSource& source) const;
    HeadMask mask() const;

signals:
    void changed();

private:
    /// A score on the set that the heatmaps do not show.
    struct Scoring {
        RequestChannel* channel = nullptr;
        WorkspaceHandle set;
        HeadMask mask;
        int sample = 0;
        std::optional<ScoreMap> map;
    };

    Entry findAblation(const ScoreSource& source) const;
    Entry entryOf(const std::optional<ScoreMap>& map, bool isRunning) const;
    bool isOnHeatmaps(const ScoreSource& source) const;
    /// Whether it is what m_scorings has of that kind.
    bool isOwn(const ScoreSource& source) const;
    ScoreRequest requestFor(const ScoreSource& source) const;
    void dropClosedSets();

    Workbench& m_workbench;
    TrialStore& m_store;
    HeadMask m_scoredMask;
    /// The sweeps that compute() started under that mask.
    std::vector<TrialPlan> m_started;
    std::map<ScoreKind, Scoring> m_scorings;
};

} // namespace headscope
