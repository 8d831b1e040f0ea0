#pragma once

#include "app/gui/state/runner.h"
#include "engine/analyses/scores/scores.h"

namespace headscope {

/// Has the heatmaps' scores computed as the document's ScoringChoice says, and finds them in the study.
class LiveScores : public QObject {
    Q_OBJECT

public:
    LiveScores(Document& document, Runner& runner);

    /// Null until its first examples are done.
    const ScoreAnalysis* find(ScoreKind kind) const;
    const ScoreMap* map(ScoreKind kind) const { return find(kind) ? &*find(kind)->map : nullptr; }
    bool isScoring(ScoreKind kind) const;
    /// Whether all wanted scores are complete, or on their way, under the current mask.
    bool isCurrent() const;

    /// Starts a score that is neither complete nor running. AttnLRP is computed only after this.
    void request(ScoreKind kind);
    void cancel();
    /// These score under the current mask.
    void rescore();
    /// Zero: all examples.
    void setSample(int size);
    void setExamples(bool isOnSecondSet, std::optional<Slice> slice = {});

signals:
    void changed();

private:
    ScoreAnalysis question(ScoreKind kind) const;
    bool isWanted(ScoreKind kind) const { return kind != ScoreKind::AttnLrp || m_wantsAttnLrp; }
    void keepUp();

    Document& m_document;
    Runner& m_runner;
    bool m_wantsAttnLrp = false;
};

} // namespace headscope
