#include "engine/prune/pruner.h"

#include "engine/probe/scorejob.h"
#include "engine/task/workspace.h"

namespace headscope {
namespace {

class ImportancePruner : public Pruner {
public:
    ImportancePruner(std::shared_ptr<Workspace> calibration, bool rescores, const Stage& stage)
        : m_calibration(std::move(calibration)), m_rescores(rescores), m_stage(stage) {}

    Steps rank(const HeadMask& current, int, std::vector<HeadId>& candidates) override {
        if (m_rescores || !m_scores) {
            const auto job = scoringJob(current);
            co_yield stepsOf(*job, m_stage);
        }
        // A layer of zeros has no shares.
        std::ranges::sort(candidates, {},
                          [this](HeadId head) { return std::pair(m_scores->at(head).value_or(0), head); });
    }

    Steps passOver(const HeadMask& current) override {
        if (m_rescores || m_scores)
            co_return;
        const auto job = scoringJob(current);
        co_yield stepsOf(*job, m_stage);
    }

    HeadScores importance() const override { return m_scores.value_or(HeadScores()); }

private:
    std::unique_ptr<Job> scoringJob(const HeadMask& mask) {
        return createScoreJob(m_calibration, {ScoreKind::Importance, mask},
                              {[this](const ScoreMap& map) { m_scores = map.scaled; }, m_stage.progress});
    }

    std::shared_ptr<Workspace> m_calibration;
    bool m_rescores;
    const Stage& m_stage;
    std::optional<HeadScores> m_scores;
};

class RandomPruner : public Pruner {
public:
    explicit RandomPruner(std::vector<HeadId> order) : m_order(std::move(order)) {}

    Steps rank(const HeadMask& current, int, std::vector<HeadId>& candidates) override {
        candidates = m_order;
        std::erase_if(candidates, [&current](HeadId head) { return current.isOff(head); });
        co_return;
    }

private:
    std::vector<HeadId> m_order;
};

} // namespace

std::unique_ptr<Pruner> createImportancePruner(std::shared_ptr<Workspace> calibration, bool rescores,
                                               const Stage& stage) {
    return std::make_unique<ImportancePruner>(std::move(calibration), rescores, stage);
}

std::unique_ptr<Pruner> createRandomPruner(std::vector<HeadId> order) {
    return std::make_unique<RandomPruner>(std::move(order));
}

Steps stepsOf(Job& job, const Stage& stage) {
    while (job.step(stage.cancellation) == Job::State::Running)
        co_yield Steps::pause;
}

} // namespace headscope
