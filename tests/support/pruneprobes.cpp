#include "tests/support/pruneprobes.h"

#include "engine/model/predictions.h"
#include "engine/prune/calibration.h"
#include "engine/prune/headcosts.h"
#include "engine/prune/sensitivity.h"
#include "engine/task/workspace.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/linalg_pinv.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>

namespace headscope::test {
namespace {

WorkspaceHandle partFor(const Workspace& whole, std::shared_ptr<const Model> model, int first, std::size_t count) {
    std::vector<int> positions(count);
    std::iota(positions.begin(), positions.end(), first);
    return std::make_shared<Workspace>(whole, std::move(model), positions, Pace::Throughput);
}

} // namespace

WorkspaceHandle partOf(const WorkspaceHandle& workspace, int first, int count) {
    return partFor(*workspace, workspace->model(), first, count);
}

WorkspaceHandle withTwinHeads(const WorkspaceHandle& workspace, HeadId head, HeadId twin) {
    auto model = std::make_shared<Model>(*workspace->model());
    auto& stack = head.layer.kind == AttentionKind::Encoder ? model->encoder : model->decoder;
    auto& attention = stack.blocks[head.layer.index].selfAttention;
    const auto copied = [&](const Tensor& features) {
        auto copy = features.contiguous().clone();
        const auto byHead = copy.unflatten(0, {3, std::ssize(attention.heads), -1});
        byHead.select(1, twin.index).copy_(byHead.select(1, head.index));
        return copy;
    };
    const auto rows = copied(attention.input.weight.dense().t());
    attention.input = {{rows.size(1), rows.size(0), Matrix::Use::Products, at::kCPU}, copied(attention.input.bias)};
    attention.input.weight.fill(0, rows);
    return partFor(*workspace, model, 0, workspace->corpus().size());
}

double largestRelativeCostError(bool hasIntercept) {
    constexpr std::int64_t heads = 4, size = 3, tokens = 400, perExample = 5, width = 7;
    const auto generator = at::detail::createCPUGenerator(1);
    const auto random = [&generator](std::int64_t rows, std::int64_t columns) {
        return at::randn({rows, columns}, generator);
    };
    const auto outputs = random(tokens, heads * size) + random(tokens, 2).mm(random(2, heads * size)) + 0.5;
    const auto ones = at::ones({tokens, hasIntercept ? 1 : 0});
    const auto scales = random(tokens, 1).abs() + 0.5;
    const auto streamGradients = random(tokens, width);
    const auto weights = random(heads * size, width);
    const auto stream = outputs.mm(weights);
    // Takes a target to what a regression on these heads alone makes of it.
    const auto hatOf = [&](const std::vector<std::int64_t>& kept) {
        const auto x = at::cat(
            {outputs.view({tokens, heads, size}).index_select(1, indexTensor(kept, at::kCPU)).flatten(1), ones}, 1);
        return x.mm(at::linalg_pinv(x * scales)) * scales.t();
    };

    HeadCosts costs({at::cat({outputs, ones}, 1), streamGradients.mm(weights.t()), scales,
                     at::arange(tokens).div(perExample, "floor")},
                    size);
    std::vector<std::int64_t> kept{0, 1, 2, 3};
    double largest = 0;
    for (const std::int64_t next : {2, 0}) {
        for (const auto head : kept) {
            auto others = kept;
            std::erase(others, head);
            const auto missed = (hatOf(kept) - hatOf(others)).mm(stream) / (1 - hatOf(others).diagonal()).unsqueeze(1);
            const auto effects = (missed * streamGradients).view({tokens / perExample, -1});
            largest =
                std::max(largest, std::abs(costs.costs().at(head) / effects.sum(1).square().sum().item<double>() - 1));
        }
        costs.remove(next);
        std::erase(kept, next);
    }
    return largest;
}

double costOfUnrelatedHead(int rows) {
    constexpr std::int64_t heads = 8, size = 16;
    const auto generator = at::detail::createCPUGenerator(1);
    const HeadCosts costs({at::randn({rows, heads * size}, generator), at::randn({rows, heads * size}, generator),
                           at::ones({rows, 1}), at::arange(rows)},
                          size);
    return costs.costs().at(0) / rows / size;
}

std::size_t batchAfterRunningOutOfMemory(const WorkspaceHandle& workspace, int failures) {
    Calibration calibration(workspace);
    const Stage stage{{}, [](const Progress&) {}};
    for (auto steps = calibration.prepare(stage); steps.advance();)
        continue;
    return calibration.workOnBatch(0, calibration.items().size(), [&failures](const std::vector<Item>&) {
        TORCH_CHECK_WITH(OutOfMemoryError, failures-- == 0, "CUDA out of memory");
    });
}

double fisherOverCurvature(const WorkspaceHandle& workspace, HeadId head) {
    constexpr int draws = 40;
    constexpr float change = 0.05F;
    std::vector<Item> items;
    for (const auto& example : workspace->corpus())
        items.push_back(itemOf(example));
    const Variant original(workspace->model());
    double squares = 0;
    for (int draw = 0; draw < draws; ++draw) {
        const FisherProbe probe(items, {original}, draw);
        const auto& outputs = std::ranges::find_if(probe.tape, [head](const BranchTrace& branch) {
                                  return branch.attention && branch.attention->id == head.layer;
                              })->hidden;
        const auto heads = workspace->info().layout.headCount(head.layer);
        const auto effects = (outputs.detach() * probe.gradientsAt({outputs}).front()).unflatten(1, {heads, -1}).sum(2);
        squares += probe.byItem(head.layer.kind).sum(effects).select(1, head.index).square().sum().item<double>();
    }
    const Variant changed(workspace->model(), {{head, 1 - change}});
    const TracedBatch before(items, {original}), after(items, {changed});
    const double temperature = workspace->info().task->classifies ? 4 : 1;
    const auto logits = logitsOf(before.model, before.predicting);
    const auto [best, ids] = logits.topk(std::min<std::int64_t>(16, logits.size(1)));
    const auto softened = [temperature](const Tensor& values) {
        return (values.to(at::kDouble) / temperature).log_softmax(1);
    };
    const auto moved = softened(logitsOf(after.model, after.predicting).gather(1, ids));
    const double divergence = (softened(best).exp() * (softened(best) - moved)).sum().item<double>();
    return squares / draws / 2 / (divergence * std::pow(temperature / change, 2));
}

} // namespace headscope::test
