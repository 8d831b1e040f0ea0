#pragma once

#include "engine/task/corpus.h"
#include "engine/task/run.h"
#include "engine/task/stepbudget.h"
#include "engine/task/streamcache.h"

#include <list>

namespace headscope {

/// How many examples an interactive run's first estimate rests on.
inline constexpr int firstEstimateExamples = 4;

/// A stretch of the shuffled corpus, through the encoder.
struct EncodedBatch {
    int begin = 0;
    int end = 0;
    TokenBatch tokens;
    Tensor encoded;
};

/// A model with its test set, and what has been computed of them. What the constructor sets is immutable and may be
/// read on any thread; the budget and the caches belong to the engine thread.
class Workspace {
public:
    /// Downloads, loads and tokenises. Throws InputError.
    Workspace(const OpenRequest& request, Pace pace, const Cancellation& cancellation,
              const ProgressCallback& progress);
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;

    const WorkspaceInfo& info() const { return m_info; }
    const std::shared_ptr<const Model>& model() const { return m_model; }
    const Tokenizer& tokenizer() const { return *m_tokenizer; }
    /// Where inputs are cut.
    int maxTokens() const { return m_maxTokens; }
    const std::vector<EncodedExample>& corpus() const { return m_corpus; }
    void requireData() const;

    const StepBudget& budget() const { return *m_budget; }
    StreamCache& streams() { return m_streams; }
    /// The batch that holds `position`. Batches are the same for every variant, so that cached streams fit.
    EncodedBatch encodeBatchAt(int position, const Pass& pass);
    /// The memoised run: one that was made before goes on where it stopped.
    std::shared_ptr<Run> runFor(const Variant& variant, const RunOptions& options);
    /// Frees memory and halves batches after the GPU ran out. False when they cannot get smaller.
    bool shrink();

private:
    void planBatches();

    WorkspaceInfo m_info;
    std::shared_ptr<const Model> m_model;
    std::shared_ptr<const Tokenizer> m_tokenizer;
    int m_maxTokens = 0;
    std::vector<EncodedExample> m_corpus;

    std::unique_ptr<StepBudget> m_budget;
    std::vector<int> m_batchStarts;
    StreamCache m_streams{0};
    std::list<std::pair<std::string, std::shared_ptr<Run>>> m_runs; ///< Most recently used first.
};

} // namespace headscope
