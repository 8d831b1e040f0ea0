#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/requests.h"
#include "engine/task/outcome.h"

namespace headscope {

class Variant;
class Workspace;

/// What a run has to find out.
struct RunOptions {
    DecodingOptions decoding;
    bool needsOutputs = true;
    bool needsLoss = true;
    /// With the dense model, prediction by prediction.
    bool needsComparison = false;
};

/// One variant's way through the shuffled corpus. It can be stepped, left, and taken up again.
class Run {
public:
    explicit Run(std::size_t examples) : m_outcomes(examples) {}
    virtual ~Run() = default;

    /// One step of work. If it throws, what was finished stays valid. `baseline` may lend its outputs as drafts or as
    /// references, and the step may go to making them.
    virtual void advance(Run& baseline, const Cancellation& cancellation) = 0;
    /// Frees the working memory, at the price of the unfinished sentences.
    virtual void suspend() {}

    /// The number of leading examples that are finished. Later ones that finished early are the short ones, so
    /// counting them would bias an estimate.
    int finished() const { return m_finished; }
    bool isComplete() const { return m_finished == std::ssize(m_outcomes); }
    /// By position in the shuffle; null until finished.
    const Outcome* outcome(int position) const { return m_outcomes[position].get(); }

protected:
    void record(int position, Outcome outcome) {
        m_outcomes[position] = std::make_unique<Outcome>(std::move(outcome));
        while (!isComplete() && m_outcomes[m_finished])
            ++m_finished;
    }

private:
    std::vector<std::unique_ptr<Outcome>> m_outcomes;
    int m_finished = 0;
};

std::shared_ptr<Run> createForcedRun(Workspace& workspace, const Variant& variant, const RunOptions& options);
std::shared_ptr<Run> createTranslationRun(Workspace& workspace, const Variant& variant, const RunOptions& options);

} // namespace headscope
