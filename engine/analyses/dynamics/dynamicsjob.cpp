#include "engine/analyses/dynamics/dynamicsjob.h"

#include "engine/analyses/prune/prunejob.h"
#include "engine/io/config.h"
#include "engine/prune/pruner.h"
#include "engine/prune/stagedjob.h"
#include "engine/task/workspace.h"
#include "engine/train/background.h"
#include "engine/train/runfolder.h"

namespace headscope {
namespace {

/// In the order of training, with their folders, steps and epochs. The untrained model has no score to lose.
std::vector<CheckpointCurve> checkpointsIn(const fs::path& run, int stride) {
    std::vector<CheckpointCurve> all;
    for (const auto& [step, folder] : checkpointFoldersIn(run)) {
        if (step == 0)
            continue;
        auto& checkpoint = all.emplace_back(CheckpointCurve{folder, step});
        if (const auto epoch = Config::readIfPresent(folder / "trainer_state.json")["epoch"])
            checkpoint.epoch = epoch.number();
    }
    if (all.empty())
        throw InputError(run.string(),
                         " holds no trained checkpoint-N folder. Name the output folder of 'train', or of ",
                         "a Transformers Trainer.");
    std::vector<CheckpointCurve> chosen;
    for (auto index = (std::ssize(all) - 1) % stride; index < std::ssize(all); index += stride)
        chosen.push_back(all[index]);
    return chosen;
}

class DynamicsJob : public StagedJob {
public:
    DynamicsJob(DynamicsRequest request, Pace pace, Listener<CheckpointCurve> listener)
        : StagedJob(listener.progress), m_request(std::move(request)), m_pace(pace), m_listener(std::move(listener)) {}

private:
    Steps& steps() override { return m_steps; }
    std::string outOfMemoryMessage() const override {
        return "The device ran out of memory. Free some, or shorten the examples (--max-length).";
    }

    Steps run() {
        auto checkpoints = checkpointsIn(m_request.run, std::max(1, m_request.stride));
        for (auto& curve : checkpoints) {
            curve.checkpoints = static_cast<int>(checkpoints.size());
            co_yield trace(curve);
            m_listener.result(std::exchange(curve, {}));
        }
    }

    Steps trace(CheckpointCurve& curve) {
        const ProgressCallback progress = [&](Progress own) {
            own.activity = curve.folder.filename().string() + ": " + own.activity;
            m_stage.progress(own);
        };
        auto pruning = m_request.pruning;
        pruning.method = PruneMethod::Michel;
        pruning.makesModel = false;
        pruning.off = pruning.locked = {};
        pruning.evaluation.reset();
        std::shared_ptr<Workspace> data;
        const std::function<void()> open = [&] {
            auto request = m_request.open;
            request.model = fs::absolute(curve.folder).string();
            request.precision = Precision::Fp32;
            const ProgressCallback silent = [](const Progress&) {};
            data = std::make_shared<Workspace>(request, m_pace, m_stage.cancellation, silent);
            if (!m_request.evaluation.data.path.empty())
                pruning.evaluation =
                    std::make_shared<Workspace>(*data, m_request.evaluation, m_pace, m_stage.cancellation, silent);
        };
        progress({"Opening"});
        co_yield inBackground(open);
        curve.layout = data->info().layout;
        curve.heads = headsOfKinds(pruning, curve.layout);
        const auto keep = [&curve](PruneUpdate update) {
            curve.split = update.split.description;
            curve.importance = std::move(update.importance);
            if (update.point)
                curve.points.push_back(std::move(update.point->evaluation));
        };
        const auto job = createPruneJob(data, pruning, {keep, progress});
        co_yield stepsOf(*job, m_stage);
    }

    DynamicsRequest m_request;
    Pace m_pace;
    Listener<CheckpointCurve> m_listener;
    Steps m_steps = run();
};

} // namespace

std::string CheckpointCurve::title() const {
    return epoch ? concat("epoch ", std::round(*epoch * 100) / 100) : concat("step ", step);
}

std::optional<double> relativeScore(const Estimate& estimate) {
    const auto [part, whole] = isLowerBetter(estimate.metric) ? std::pair(estimate.baseline, estimate.value)
                                                              : std::pair(estimate.value, estimate.baseline);
    return whole > 0 && estimate.baseline > 0 ? std::optional(part / whole) : std::nullopt;
}

std::unique_ptr<Job> createDynamicsJob(Pace pace, DynamicsRequest request, Listener<CheckpointCurve> listener) {
    return std::make_unique<DynamicsJob>(std::move(request), pace, std::move(listener));
}

} // namespace headscope
