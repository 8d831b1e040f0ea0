#include "engine/analyses/prune/prunejob.h"

#include "engine/core/errors.h"
#include "engine/prune/modelsearch.h"
#include "engine/prune/stagedjob.h"
#include "engine/task/workspace.h"
#include "engine/train/distillation.h"

namespace headscope {
namespace {

/// The first rank searches and measures alone. The others only help to distil.
class PruneJob : public StagedJob {
public:
    PruneJob(std::shared_ptr<Workspace> data, PruneRequest request, Listener<PruneUpdate> listener)
        : StagedJob([this](const Progress& progress) { report(progress); }), m_data(std::move(data)),
          m_request(std::move(request)), m_listener(std::move(listener)) {}

    void interrupt() override {
        if (m_distillation)
            m_distillation->save();
    }

private:
    Steps& steps() override { return m_steps; }
    std::string outOfMemoryMessage() const override {
        return concat(
            "The device ", m_data->info().device,
            " ran out of memory while pruning. Calibrate on fewer examples (--calibration-size), or free some.");
    }

    Steps run() {
        start();
        HeadMask mask;
        if (m_search) {
            co_yield m_judge->start();
            co_yield m_search->run();
            mask = m_search->result();
        }
        if (!m_distillation)
            co_return;
        auto distilling = m_distillation->run(mask, m_search ? m_search->timings() : std::vector<double>());
        co_yield std::move(distilling);
        if (!m_search || mask.isEmpty())
            co_return;
        co_yield publishDistilled(mask);
        m_distillation->removeState();
    }

    void start() {
        if (!m_request.cut.goesBeyondHeads())
            plannedPoints(m_request, m_data->info().layout);
        const auto unshared = [this](const std::shared_ptr<Workspace>& set) {
            return set && m_data->ranks()->count() > 1 ? privateCopyOf(*set, set->model(), set->budget().pace()) : set;
        };
        m_request.evaluation = m_request.evaluation == m_data ? nullptr : unshared(m_request.evaluation);
        m_judge.emplace(unshared(m_data), m_request, m_stage, m_listener.result);
        auto timings = m_request.timings;
        if (m_request.distil.isWanted()) {
            m_distillation.emplace(m_data, m_judge->sets(), m_request, m_stage,
                                   [this](std::string note) { m_judge->note(std::move(note)); });
            // A run that was killed has left no curve, but these lead to its cut again.
            if (const auto stored = m_distillation->storedTimings();
                std::ranges::mismatch(timings, stored).in1 == timings.end())
                timings = stored;
        }
        if (m_data->ranks()->isFirst())
            m_search = m_request.searchesShapes() ? createShapeSearch(*m_judge, m_request, m_stage, std::move(timings))
                                                  : createHeadSearch(*m_judge, m_request, m_stage);
    }

    Steps publishDistilled(const HeadMask& mask) {
        PruneUpdate update{.point = PrunePoint{.distillation = m_distillation->record()}};
        bool passes = false;
        co_yield m_judge->test(mask, *update.point, passes);
        if (!passes) {
            m_judge->note(
                "The distilled model cannot be shown to keep to the budget, so the last one that could stands.");
            co_return;
        }
        co_yield m_search->describe(mask, update);
        const std::vector masks(1, mask);
        co_yield m_judge->publish(masks, update);
    }

    void report(Progress progress) const {
        if (const auto status = m_search ? m_search->status() : ""; !status.empty())
            progress.activity = concat("Pruning (", status, "): ", progress.activity);
        m_listener.progress(progress);
    }

    std::shared_ptr<Workspace> m_data;
    PruneRequest m_request;
    Listener<PruneUpdate> m_listener;
    std::optional<PointJudge> m_judge;
    std::optional<Distillation> m_distillation;
    std::unique_ptr<ModelSearch> m_search;
    /// Last, as it refers to all the others.
    Steps m_steps = run();
};

} // namespace

std::unique_ptr<Job> createPruneJob(std::shared_ptr<Workspace> data, PruneRequest request,
                                    Listener<PruneUpdate> listener) {
    return std::make_unique<PruneJob>(std::move(data), std::move(request), std::move(listener));
}

} // namespace headscope
