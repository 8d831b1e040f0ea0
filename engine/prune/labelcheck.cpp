#include "engine/prune/labelcheck.h"

#include "engine/prune/pruner.h"
#include "engine/task/evaluationjob.h"
#include "engine/task/workspace.h"

namespace headscope {
namespace {

constexpr int mostCheckedExamples = 1000;

std::unique_ptr<Job> labelReviewJob(const std::shared_ptr<Workspace>& set, const Stage& stage, Evaluation& result) {
    const auto report = [&stage](const Progress& step) {
        stage.progress({"Checking the labels", step.done, step.total});
    };
    return createEvaluationJob(set, {.metrics = {Metric::Accuracy}, .examples = mostCheckedExamples},
                               {[&result](Evaluation latest) { result = std::move(latest); }, report});
}

} // namespace

Steps requireSoundLabels(std::shared_ptr<Workspace> set, const Stage& stage, std::string& warning) {
    if (!set || !set->info().task->hasLabels || !set->info().hasAnswers)
        co_return;
    const auto& info = set->info();
    const auto& data = info.request.data;
    if (!info.oneClassWarning.empty())
        throw InputError(data.path.string(), " cannot guide pruning or training. ", info.oneClassWarning);
    Evaluation original;
    const auto job = labelReviewJob(set, stage, original);
    co_yield stepsOf(*job, stage);
    if (original.betterLabels && data.labels.empty())
        throw InputError(data.path.string(), ": ", original.labelWarning,
                         " Nothing is pruned or trained until the labels are listed in their order.");
    if (warning.empty())
        warning = original.labelWarning;
}

} // namespace headscope
