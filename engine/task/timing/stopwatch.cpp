#include "engine/task/timing/stopwatch.h"

#include "engine/core/errors.h"
#include "engine/model/runtime/devices.h"
#include "engine/task/timing/timings.h"
#include "engine/task/workspace.h"

#include <numeric>

namespace headscope {
namespace {

/// The usual batch has up to so many tokens and examples.
constexpr int usualBatchTokens = 512;
constexpr int usualBatchSize = 16;

TimedWork settledWork(TimedWork work, const Workspace& set) {
    work.length =
        std::min(work.length > 0 ? work.length : typicalLength(set.info()), set.model()->architecture.maxTokens);
    if (work.batchSize == 0)
        work.batchSize = std::clamp(usualBatchTokens / work.length, 1, usualBatchSize);
    const double bytes = work.batchSize * set.budget().costOf(StepBudget::Work::Inference, work.length, 1).bytes;
    if (bytes > static_cast<double>(freeMemoryOn(set.info().device)))
        throw InputError("A batch of ", work.batchSize, " with ", work.length, " tokens each needs about ",
                         std::llround(bytes / 1e6), " MB of memory, more than is free. Time a smaller one.");
    return work;
}

/// Slow models get few runs. Others get many, as each per cent of noise makes a search cut that much too deep.
bool isEnough(const std::vector<double>& seconds) {
    const double total = std::reduce(seconds.begin(), seconds.end());
    return seconds.size() >= 25 || (seconds.size() >= 3 && total >= 12);
}

} // namespace

Stopwatch::Stopwatch(const Workspace& set, TimedWork work, const Stage& stage)
    : m_work(settledWork(work, set)),
      m_workload(set.model()->architecture, set.budget(), m_work.batchSize, m_work.length, set.info().request.seed),
      m_stage(stage) {}

Steps Stopwatch::runOnce(const Model& model, std::vector<double>& seconds) const {
    TimedRun run(model, m_workload);
    while (!run.step(m_stage.cancellation))
        co_yield Steps::pause;
    seconds.push_back(run.seconds());
    co_yield Steps::pause;
}

Steps Stopwatch::timeAlone(const Model& model, double& seconds) const {
    std::vector<double> runs;
    while (runs.size() < 3 || (runs.size() < 10 && std::reduce(runs.begin(), runs.end()) < 0.5))
        co_yield runOnce(model, runs);
    seconds = std::ranges::min(runs);
}

Steps Stopwatch::timePaired(const Model& pruned, const Model& original, Speed& speed) const {
    std::vector<double> warmUps;
    co_yield runOnce(pruned, warmUps);
    co_yield runOnce(original, warmUps);
    PairedTimings timings;
    // Pruned, original, original, pruned and so on, so that a drift in the machine's speed favours neither.
    for (int turn = 0; turn % 2 == 1 || !isEnough(timings.original); ++turn) {
        if ((turn + 1) / 2 % 2 == 0)
            co_yield runOnce(pruned, timings.pruned);
        else
            co_yield runOnce(original, timings.original);
    }
    speed.batchSize = m_work.batchSize;
    speed.length = m_work.length;
    timings.summariseInto(speed);
}

} // namespace headscope
