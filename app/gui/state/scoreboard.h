#pragma once

#include "app/gui/state/workbench.h"

namespace headscope {

/// The heads' scores, and what they are computed on. The workbench's signals report their changes.
class Scoreboard : public QObject {
    Q_OBJECT

public:
    static constexpr int defaultSample = 256;

    explicit Scoreboard(Workbench& workbench);

    const std::optional<ScoreMap>& scores(ScoreKind kind) const { return scoring(kind).map; }
    bool isScoring(ScoreKind kind) const { return scoring(kind).channel.isRunning(); }
    /// Whether all wanted scores are complete, or on their way, under the current mask.
    bool isCurrent() const;
    /// Of all that are wanted, while any is running.
    std::optional<Progress> progress() const;

    /// Computes the wanted scores anew, under the current mask.
    void rescore() { rescoreUnder(m_workbench.mask()); }
    void rescoreUnder(const HeadMask& mask);
    /// The one that they were last asked for under.
    const HeadMask& mask() const { return m_mask; }
    /// Adds a score to the wanted ones, under the mask that the others have.
    void request(ScoreKind kind);
    void cancel();
    /// Forgets the scores, the slice, and that AttnLRP was wanted.
    void clear();

    /// Takes a study's choices, and its scores where it has them.
    void restore(const ScoringChoice& choice);

    /// Zero: all examples.
    int sample() const { return m_sample; }
    void setSample(int size);
    bool isPerToken() const { return m_isPerToken; }
    void setPerToken(bool isPerToken);
    const std::optional<Slice>& slice() const { return m_slice; }
    void setSlice(std::optional<Slice> slice);

private:
    struct Scoring {
        RequestChannel channel;
        std::optional<ScoreMap> map;

        bool isDoneOrRunning() const { return channel.isRunning() || (map && map->isComplete()); }
    };

    const Scoring& scoring(ScoreKind kind) const { return m_scorings.at(static_cast<std::size_t>(kind)); }
    Scoring& scoring(ScoreKind kind) { return m_scorings.at(static_cast<std::size_t>(kind)); }
    bool isWanted(ScoreKind kind) const { return kind != ScoreKind::AttnLrp || m_wantsAttnLrp; }
    ScoreRequest requestFor(ScoreKind kind) const;
    void start(ScoreKind kind);
    void addTo(Study& study) const;

    Workbench& m_workbench;
    std::array<Scoring, allScoreKinds.size()> m_scorings;
    HeadMask m_mask;
    int m_sample = defaultSample;
    bool m_isPerToken = false;
    bool m_wantsAttnLrp = false;
    bool m_isRestarting = false;
    std::optional<Slice> m_slice;
};

} // namespace headscope
