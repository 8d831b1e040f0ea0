#pragma once

#include "engine/core/ranks.h"
#include "engine/model/forcedbatch.h"
#include "engine/task/corpus.h"
#include "engine/task/run.h"
#include "engine/task/stepbudget.h"
#include "engine/task/streamcache.h"

#include <list>

namespace headscope {

struct Dataset;

/// How many examples an interactive run's first estimate rests on.
inline constexpr int firstEstimateExamples = 4;

/// A stretch of the shuffled corpus, through the input stack.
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
    /// Other data for the same weights, shared among the same ranks.
    Workspace(const Workspace& sibling, const DataRequest& request, Pace pace, const Cancellation& cancellation,
              const ProgressCallback& progress);
    /// The same for a request of which holdsModelOf() is true.
    Workspace(const Workspace& sibling, const OpenRequest& request, Pace pace, const Cancellation& cancellation,
              const ProgressCallback& progress);
    /// The examples at these positions of `whole`'s shuffle, for `model`: its own, or one that reads text alike. Reads
    /// only what is immutable in `whole`, and caches no streams.
    Workspace(const Workspace& whole, std::shared_ptr<const Model> model, const std::vector<int>& positions, Pace pace);
    /// The leading examples of `whole`'s shuffle, once for each lane in turn. It caches no streams.
    Workspace(const Workspace& whole, int examples, int lanes);
    Workspace(const Workspace&) = delete;
    Workspace& operator=(const Workspace&) = delete;

    const WorkspaceInfo& info() const { return m_info; }
    const std::shared_ptr<const Model>& model() const { return m_model; }
    const InputEncoder& encoder() const { return *m_encoder; }
    const std::vector<EncodedExample>& corpus() const { return m_corpus.examples; }
    const LabelReading& labels() const { return m_corpus.labels; }
    void requireData() const;
    /// Whether the request would load these very weights again.
    bool holdsModelOf(const OpenRequest& request) const;
    /// When each of the model's files had last changed, as its weights were loaded.
    const std::vector<std::filesystem::file_time_type>& fileTimes() const { return m_fileTimes; }

    /// From now on each rank computes only its share of a run, and all must ask for the same runs. Call it before any
    /// other thread has the workspace.
    void shareAmong(std::shared_ptr<Ranks> ranks);
    const std::shared_ptr<Ranks>& ranks() const { return m_ranks; }

    const StepBudget& budget() const { return *m_budget; }
    StreamCache& streams() { return m_share ? m_share->streams() : m_streams; }
    /// The batch that holds `position`. Batches are the same for every variant, so that cached streams fit.
    EncodedBatch encodeBatchAt(int position, const Pass& pass);
    int endOfBatchAt(int position) const { return *std::ranges::upper_bound(m_batchStarts, position); }
    /// The memoised run: one that was made before goes on where it stopped. A complete one that found out more serves
    /// too.
    std::shared_ptr<Run> runFor(const Variant& variant, RunOptions options);
    /// How many of the runs last asked for are kept.
    int memoisedRuns() const;
    /// Frees memory and halves batches after an allocation failed. False when they cannot get smaller.
    bool shrink();

private:
    struct MemoisedRun {
        std::string variant;
        RunOptions options;
        std::shared_ptr<Run> run;
        bool holdsWeights = false;
    };

    void readData(const Checkpoint& checkpoint, const Architecture& architecture, std::optional<Dataset>& dataset,
                  const Cancellation& cancellation, const ProgressCallback& progress);
    void adoptModel(std::shared_ptr<const Model> model, Pace pace, const Cancellation& cancellation,
                    const ProgressCallback& progress);
    void planBatches();
    std::shared_ptr<Run> createRun(const Variant& variant, const RunOptions& options);
    /// Runs a sample, to offer the mapping that fits best.
    [[noreturn]] void refuseLabels(const Cancellation& cancellation, const ProgressCallback& progress);

    WorkspaceInfo m_info;
    std::shared_ptr<const Model> m_model;
    std::shared_ptr<const InputEncoder> m_encoder;
    Corpus m_corpus;
    std::vector<std::filesystem::file_time_type> m_fileTimes;

    std::unique_ptr<StepBudget> m_budget;
    std::vector<int> m_batchStarts;
    StreamCache m_streams{0};
    std::shared_ptr<Ranks> m_ranks = std::make_shared<Ranks>();
    /// This rank's examples. Null unless they are shared out.
    std::unique_ptr<Workspace> m_share;
    std::list<MemoisedRun> m_runs; ///< Most recently used first.
};

/// On this rank's device, and shared among the ranks.
std::shared_ptr<Workspace> openWorkspace(OpenRequest request, Pace pace, std::shared_ptr<Ranks> ranks,
                                         const Cancellation& cancellation, const ProgressCallback& progress);
/// All the examples of `whole`, with nothing computed and no other rank. It caches no streams.
std::shared_ptr<Workspace> privateCopyOf(const Workspace& whole, std::shared_ptr<const Model> model, Pace pace);

/// The first sentence. Among answers, that is the right one.
inline Item itemOf(const EncodedExample& example) {
    return {&example.source, example.target, example.positions};
}

/// With all its sentences.
inline Item wholeItemOf(const EncodedExample& example) {
    return {&example.source, example.target, example.positions, 0, example.others, example.relation, example.scores};
}

/// Each passage, second text or earlier turn as an item of its own, after the first. Wrong answers are left out.
std::vector<Item> separateItemsOf(const EncodedExample& example);

Cost costOf(const Item& item, StepBudget::Work work, const StepBudget& budget);

/// Teacher-forces the batch's items. An outcome's tokens are the best at each position; a prompt contrast has one
/// prediction, where its answers first differ, and so has a choice.
std::vector<Outcome> forcedOutcomes(Workspace& workspace, const EncodedBatch& batch, const std::vector<Item>& items,
                                    const Pass& pass, bool compares);

} // namespace headscope
