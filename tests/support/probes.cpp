#include "tests/support/probes.h"

#include "engine/analysis/tracedbatch.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

#include <ATen/ops/randn.h>

namespace headscope::test {
namespace {

std::vector<TraceItem> firstExample(const Workspace& workspace) {
    const auto& example = *std::ranges::find(workspace.corpus(), 0, &EncodedExample::index);
    return {{&example.source, example.target}};
}

class HungryJob : public WorkspaceJob {
public:
    HungryJob(WorkspaceHandle workspace, int failures) : WorkspaceJob(std::move(workspace)), m_failures(failures) {}

private:
    State advance(const Cancellation&) override {
        TORCH_CHECK_WITH(OutOfMemoryError, m_failures-- == 0, "CUDA out of memory");
        return State::Finished;
    }

    int m_failures;
};

} // namespace

std::vector<float> firstLogits(const WorkspaceHandle& workspace, const HeadMask& mask) {
    const Variant variant(workspace->model(), mask);
    const TracedBatch batch(firstExample(*workspace), {variant});
    return toFloats(logitsOf(batch.model, batch.states)[-1]);
}

std::map<HeadId, std::vector<float>> firstAttentionRows(const WorkspaceHandle& workspace, const HeadMask& mask) {
    const Variant variant(workspace->model(), mask);
    const TracedBatch batch(firstExample(*workspace), {variant});
    std::map<HeadId, std::vector<float>> rows;
    for (const auto& branch : batch.tape)
        if (branch.attention)
            rows[{branch.attention->id, 0}] = toFloats(attentionWeights(branch.projected, *branch.plan).front()[0][-1]);
    return rows;
}

double lossWithGate(const WorkspaceHandle& workspace, HeadId head, float gate) {
    std::vector<TraceItem> items;
    for (const auto& example : workspace->corpus())
        items.push_back({&example.source, example.target});
    const Variant variant(workspace->model(), {{head, gate}});
    const TracedBatch batch(items, {variant});
    return crossEntropy(batch.model, batch.states, batch.targets).to(at::kDouble).mean().item<double>();
}

double largestKernelDifference(const AttentionCase& problem) {
    constexpr std::int64_t heads = 3;
    const auto width = heads * problem.headSize;
    const auto& last = problem.spans.back();
    const auto keyValue = at::randn({last.firstKey + last.keys + 4, 2 * width}).fill_(NAN);
    for (const auto& span : problem.spans)
        keyValue.narrow(0, span.firstKey, span.keys).normal_();
    const AttentionInputs inputs{at::randn({last.firstQuery + last.queries, width}), keyValue.narrow(1, 0, width),
                                 keyValue.narrow(1, width, width), heads};
    const AttentionPlan plan(problem.spans,
                             {problem.isCausal, 0.4, problem.hasBias ? at::randn({heads, 11}) : Tensor()});
    return (attendOnCpu(inputs, plan) - attendInBuckets(inputs, plan)).abs().max().item<double>();
}

double largestProductDifference(std::int64_t panelWidth, std::array<std::int64_t, 3> rowsInputsOutputs, bool adds) {
    const auto [rows, inputs, outputs] = rowsInputsOutputs;
    const auto x = at::randn({rows, inputs + 3}).narrow(1, 2, inputs);
    const auto addend = adds ? at::randn({rows, outputs}) : Tensor();
    auto linear =
        Linear{at::randn({inputs, outputs + 1}) / std::sqrt(inputs), adds ? at::randn({outputs + 1}) : Tensor()}
            .outputs(1, outputs);
    const auto expected = linear.forward(x, addend);
    linear.pack(panelWidth);
    return (linear.forward(x, addend) - expected).abs().max().item<double>();
}

std::int64_t encoderLayersComputed(const WorkspaceHandle& workspace) {
    return workspace->streams().layersComputed();
}

std::int64_t cachedBytes(const WorkspaceHandle& workspace) {
    return workspace->streams().bytes();
}

int stepsToSurviveOutOfMemory(const WorkspaceHandle& workspace, int failures) {
    HungryJob job(workspace, failures);
    int steps = 1;
    while (job.step({}) == Job::State::Running)
        ++steps;
    return steps;
}

} // namespace headscope::test
