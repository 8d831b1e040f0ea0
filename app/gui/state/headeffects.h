#pragma once

#include "app/gui/state/focus.h"
#include "app/gui/state/livescores.h"
#include "engine/analyses/roles/rolereport.h"
#include "engine/analyses/sweep/sweep.h"

namespace headscope {

/// What switching each head off alone does, with its sign.
struct Effects {
    Metric metric = Metric::Loss;
    /// Masked less original.
    HeadScores changes;
    /// The rest is set only for measured ones.
    HeadEstimates estimates;
    std::set<HeadId> significant;
    Extent extent;
    QString basis;

    /// Larger is worse, whichever way the metric runs.
    std::optional<double> harmOf(HeadId head) const;
};

/// Finds what the study knows of each head beyond its scores, and has all heads measured on request.
class HeadEffects : public QObject {
    Q_OBJECT

public:
    HeadEffects(Document& document, Focus& focus, Runner& runner, const LiveScores& scores);

    /// These need an open workspace. To first order, from importance's gradients.
    Effects guessed() const;
    /// By sweep().
    const Effects& measured() const;
    /// From the original model, in the sensitive metric: the one that has come furthest, or else one on a sample.
    SweepAnalysis sweep() const;
    /// Of the selected heads while any of them is unmeasured, and otherwise of all.
    SweepAnalysis nextSweep() const;
    void measure();

    /// Null until roles have been looked for.
    const std::map<HeadId, std::set<Role>>* roles() const;
    bool isFindingRoles() const;
    /// Of all heads, also those that are off.
    void findRoles();

signals:
    void changed();

private:
    void forget();

    std::set<HeadId> m_askedHeads;
    Document& m_document;
    Focus& m_focus;
    Runner& m_runner;
    const LiveScores& m_scores;
    /// The inspector asks for these with each move of the pointer.
    mutable std::optional<Effects> m_measured;
    mutable std::optional<std::map<HeadId, std::set<Role>>> m_roles;
    Ablation m_ablation;
};

} // namespace headscope
