#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/decoding.h"
#include "engine/task/outcome.h"

namespace headscope {

class Ranks;
class Variant;
class Workspace;

/// What a run has to find out.
struct RunOptions {
    DecodingOptions decoding;
    bool needsOutputs = true;
    bool needsLoss = true;
    /// With the dense model, prediction by prediction.
    bool needsComparison = false;

    /// Whether a run with these finds out all that one with `other` would.
    bool covers(const RunOptions& other) const;
    bool operator==(const RunOptions&) const = default;
};

/// One variant's way through the shuffled corpus. It can be stepped, left, and taken up again.
class Run {
public:
    explicit Run(std::size_t examples) : m_outcomes(examples) {}
    virtual ~Run() = default;

    /// One step of work. If it throws, what was finished stays valid. `baseline` may lend its outputs as drafts or as
    /// references, and the step may go to making them.
    void advance(Run& baseline, const Cancellation& cancellation) {
        advanceTowards(static_cast<int>(m_outcomes.size()), baseline, cancellation);
    }
    /// The same, but it begins little work beyond the first `wanted` examples.
    void advanceTowards(int wanted, Run& baseline, const Cancellation& cancellation);
    /// Of so many positions from `to` on, takes the outcomes that it lacks and `other` has from `from` on.
    void adopt(const Run& other, int from, int to, int examples);
    /// Frees the working memory, at the price of the unfinished sentences.
    virtual void suspend() {}

    /// The number of leading examples that are finished. Later ones that finished early are the short ones, so
    /// counting them would bias an estimate.
    int finished() const { return m_finished; }
    bool isComplete() const { return m_finished == std::ssize(m_outcomes); }
    /// By position in the shuffle; null until finished.
    const Outcome* outcome(int position) const { return m_outcomes[position].get(); }
    /// The time that the leading examples took, or at that rate will take.
    double secondsFor(int examples) const;

protected:
    virtual void step(Run& baseline, const Cancellation& cancellation) = 0;
    int wanted() const { return m_wanted; }
    void record(int position, Outcome outcome);

private:
    std::vector<std::unique_ptr<Outcome>> m_outcomes;
    int m_finished = 0;
    int m_wanted = 0;
    double m_seconds = 0;
    std::map<int, double> m_secondsByFinished;
};

std::shared_ptr<Run> createForcedRun(Workspace& workspace, const Variant& variant, const RunOptions& options);
std::shared_ptr<Run> createTranslationRun(Workspace& workspace, const Variant& variant, const RunOptions& options);
/// Writes each conversation's last answer, besides what a forced run finds out.
std::shared_ptr<Run> createReplyRun(Workspace& workspace, const Variant& variant, const RunOptions& options);
/// `own` is a run over this rank's share of the examples. Every rank comes to hold all outcomes.
std::shared_ptr<Run> createSharedRun(std::size_t examples, std::shared_ptr<Run> own, Ranks& ranks);

} // namespace headscope
