#include "engine/analyses/speed/speedjob.h"

#include "engine/core/errors.h"
#include "engine/model/compaction.h"
#include "engine/model/footprint.h"
#include "engine/model/runtime/devices.h"
#include "engine/task/timing/timedrun.h"
#include "engine/task/timing/timings.h"
#include "engine/task/workspace.h"

#include <numeric>

namespace headscope {
namespace {

constexpr auto remedy = "Time smaller batches or shorter examples, or close other programs.";

/// No WorkspaceJob, because a batch that is halved would no longer be the one asked for.
class SpeedJob : public Job {
public:
    SpeedJob(std::shared_ptr<Workspace> workspace, SpeedRequest request, Listener<Speed> listener)
        : m_workspace(std::move(workspace)), m_request(std::move(request)), m_listener(std::move(listener)),
          m_length(std::min(m_request.length, original().architecture.maxTokens)) {}

    State step(const Cancellation& cancellation) override {
        try {
            return advance(cancellation);
        } catch (const std::exception& error) {
            if (!isOutOfMemory(error))
                throw;
        }
        throw InputError("The device ", m_workspace->info().device, " runs out of memory on a batch of ", batchSize(),
                         " with ", m_length, " tokens each. ", remedy);
    }

private:
    const Model& original() const { return *m_workspace->model(); }
    const HeadMask& mask() const { return m_request.masks[m_mask]; }
    int batchSize() const { return m_request.batchSizes[m_batch]; }
    /// At each batch size. The first round is a warm-up.
    std::int64_t runsOf(const HeadMask& mask) const {
        return (std::int64_t{m_request.runs} + 1) * (mask.isEmpty() ? 1 : 2);
    }

    State advance(const Cancellation& cancellation) {
        if (m_request.masks.empty() || m_request.batchSizes.empty())
            return State::Finished;
        if (!m_compaction)
            beginMask();
        else if (!m_isCompact)
            m_isCompact = m_compaction->step();
        else
            advanceRun(cancellation);
        return m_mask < m_request.masks.size() ? State::Running : State::Finished;
    }

    void beginMask() {
        if (m_length < 1 || m_request.runs < 1 || std::ranges::min(m_request.batchSizes) < 1)
            throw InputError("The batch sizes, the length and the number of runs must be at least 1.");
        auto zeroed = mask();
        zeroed.setAblation({});
        m_compaction.emplace(Variant(m_workspace->model(), zeroed));
        m_isCompact = false;
        requireRoom(std::ranges::max(m_request.batchSizes));
        reportProgress();
    }

    /// On the CPU, running out ends in a kill.
    void requireRoom(int examples) const {
        double bytes = m_workspace->budget().costOf(StepBudget::Work::Inference, m_length, 1).bytes;
        // The source's keys and values are held twice until they have moved into the cache.
        if (original().architecture.task->decodes)
            bytes += static_cast<double>(
                Search::bytesPerSlot(original(), {{.beam = 1, .maxNewTokens = m_length}, 1, 2 * m_length}));
        bytes = bytes * examples + static_cast<double>(m_compaction->bytes());
        if (const auto free = freeMemoryOn(original().device().str()); bytes > static_cast<double>(free))
            throw InputError("A batch of ", examples, " with ", m_length, " tokens each needs about ",
                             std::llround(std::ceil(bytes / 1e6)), " MB of memory, and ", free / 1'000'000,
                             " MB is free. ", remedy);
    }

    /// Pruned, original, original, pruned and so on, so that a drift in the machine's speed favours neither.
    bool isPrunedsTurn() const { return !mask().isEmpty() && (m_runsDone + 1) / 2 % 2 == 0; }

    void advanceRun(const Cancellation& cancellation) {
        if (!m_workload)
            m_workload.emplace(original().architecture, m_workspace->budget(), batchSize(), m_length,
                               m_workspace->info().request.seed);
        if (!m_run)
            m_run.emplace(isPrunedsTurn() ? *m_compaction->model() : original(), *m_workload);
        if (!m_run->step(cancellation))
            return;
        if (const bool isWarm = m_runsDone >= (mask().isEmpty() ? 1 : 2); isWarm)
            (isPrunedsTurn() ? m_timings.pruned : m_timings.original).push_back(m_run->seconds());
        m_run.reset();
        m_examplesDone += batchSize();
        reportProgress();
        if (++m_runsDone == runsOf(mask()))
            finishBatchSize();
    }

    void finishBatchSize() {
        if (mask().isEmpty())
            m_timings.pruned = m_timings.original;
        Speed speed{.index = static_cast<int>(m_mask),
                    .batchSize = batchSize(),
                    .length = m_length,
                    .footprint = footprintOf(original(), mask(), m_length)};
        std::exchange(m_timings, {}).summariseInto(speed);
        m_listener.result(speed);
        m_workload.reset();
        m_runsDone = 0;
        if (++m_batch < m_request.batchSizes.size())
            return;
        m_batch = 0;
        m_compaction.reset();
        ++m_mask;
    }

    void reportProgress() const {
        const auto examples = std::reduce(m_request.batchSizes.begin(), m_request.batchSizes.end(), std::int64_t{0});
        std::int64_t total = 0;
        for (const auto& each : m_request.masks)
            total += examples * runsOf(each);
        m_listener.progress({"Timing", m_examplesDone, total});
    }

    std::shared_ptr<Workspace> m_workspace;
    SpeedRequest m_request;
    Listener<Speed> m_listener;
    int m_length;
    std::int64_t m_examplesDone = 0;

    std::size_t m_mask = 0;
    std::optional<Compaction> m_compaction;
    bool m_isCompact = false;

    std::size_t m_batch = 0;
    std::optional<Workload> m_workload;
    PairedTimings m_timings;
    std::int64_t m_runsDone = 0;
    std::optional<TimedRun> m_run;
};

} // namespace

std::unique_ptr<Job> createSpeedJob(std::shared_ptr<Workspace> workspace, SpeedRequest request,
                                    Listener<Speed> listener) {
    return std::make_unique<SpeedJob>(std::move(workspace), std::move(request), std::move(listener));
}

} // namespace headscope
