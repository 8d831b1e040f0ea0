#include "tests/support/probes.h"

#include "engine/model/attention/attentionweights.h"
#include "engine/model/predictions.h"
#include "engine/probe/gradients.h"
#include "engine/probe/tracedbatch.h"
#include "engine/task/workspace.h"
#include "engine/task/workspacejob.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/randn.h>

namespace headscope::test {
namespace {

std::vector<Item> firstExample(const Workspace& workspace) {
    const auto& example = *std::ranges::find(workspace.corpus(), 0, &EncodedExample::index);
    return {itemOf(example)};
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
    return toFloats(logitsOf(batch.model, batch.predicting)[-1]);
}

std::map<HeadId, std::vector<float>> firstAttentionRows(const WorkspaceHandle& workspace, const HeadMask& mask) {
    const Variant variant(workspace->model(), mask);
    const TracedBatch batch(firstExample(*workspace), {variant});
    std::map<HeadId, std::vector<float>> rows;
    for (const auto& branch : batch.tape)
        if (branch.hasHeads())
            rows[branch.attention->heads.front()] =
                toFloats(AttentionWeights(branch.projected, branch.plan).all().front()[0][-1]);
    return rows;
}

double lossWithGate(const WorkspaceHandle& workspace, HeadId head, float gate) {
    std::vector<Item> items;
    for (const auto& example : workspace->corpus())
        items.push_back(itemOf(example));
    const Variant variant(workspace->model(), {{head, gate}});
    const TracedBatch batch(items, {variant});
    return crossEntropy(batch.model, batch.predicting, batch.targets).to(at::kDouble).mean().item<double>();
}

double largestProductDifference(std::int64_t panelWidth, std::array<std::int64_t, 3> rowsInputsOutputs, bool adds) {
    const auto [rows, inputs, outputs] = rowsInputsOutputs;
    const auto x = at::randn({rows, inputs + 3}).narrow(1, 2, inputs);
    const auto addend = adds ? at::randn({rows, outputs}) : Tensor();
    const auto bias = adds ? at::randn({outputs}) : Tensor();
    const auto weight = at::randn({outputs, inputs}) / std::sqrt(inputs);
    Matrix packed(inputs, outputs, panelWidth), plain(inputs, outputs, Matrix::Use::Slices, at::kCPU);
    packed.fill(0, weight.slice(0, 0, 2));
    packed.fill(2, weight.slice(0, 2));
    plain.fill(0, weight);
    const auto seed = at::randn({rows, outputs}) / std::sqrt(outputs);
    const auto results = [&](const Matrix& matrix) {
        const auto tracked = x.detach().requires_grad_();
        const auto output = matrix.multiply(tracked, bias, addend);
        return at::cat({matrix.multiply(x, bias, addend).flatten(), output.flatten(),
                        gradientsOf(output, seed, {tracked}).front().flatten(), matrix.dense().flatten(),
                        matrix.columns(indexTensor({outputs - 1, 0}, at::kCPU)).flatten()});
    };
    return (results(packed) - results(plain)).abs().max().item<double>();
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
