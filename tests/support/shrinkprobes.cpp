#include "tests/support/shrinkprobes.h"

#include "engine/core/hashing.h"
#include "engine/model/narrowing.h"
#include "engine/prune/elimination.h"
#include "engine/prune/ridge.h"
#include "engine/prune/shapechoice.h"
#include "engine/task/workspace.h"

#include <ATen/CPUGeneratorImpl.h>
#include <ATen/ops/linalg_inv.h>
#include <ATen/ops/randn.h>
#include <numeric>

namespace headscope::test {

HeadMask bareMask(const WorkspaceHandle& workspace, const Cut& cut) {
    return bareMaskOf(*workspace->model(), cut);
}

WorkspaceHandle withTwinUnits(const WorkspaceHandle& workspace) {
    auto model = std::make_shared<Model>(*workspace->model());
    auto& feedForward = (model->encoder.blocks.empty() ? model->decoder : model->encoder).blocks.front().feedForward;
    std::vector<std::int64_t> units(feedForward.input.weight.outputs());
    std::ranges::generate(units, [unit = 0]() mutable { return unit++ / 2 * 2; });
    feedForward.input = withOutputs(feedForward.input, units);
    if (feedForward.gate)
        feedForward.gate = withOutputs(*feedForward.gate, units);
    return privateCopyOf(*workspace, model, Pace::Throughput);
}

bool eliminatesAsLeastSquaresWould(int inputs, bool hasIntercept) {
    auto generator = at::detail::createCPUGenerator(inputs);
    const auto random = [&](std::int64_t rows, std::int64_t columns) {
        return at::randn({rows, columns}, generator, at::kDouble);
    };
    const int columns = inputs + (hasIntercept ? 1 : 0);
    auto x = random(400, columns).mm(random(columns, columns)) + 1;
    if (hasIntercept)
        x.select(1, inputs).fill_(1);
    const auto weights = random(inputs, 5);
    Elimination elimination(x.t().mm(x), weights);

    const auto factor = Ridge(x.t().mm(x), slightPenalty).factor();
    const auto gram = factor.mm(factor.t());
    const auto products = gram.narrow(1, 0, inputs).mm(weights);
    std::vector<std::int64_t> left(columns);
    std::iota(left.begin(), left.end(), 0);
    const auto explainedWithout = [&](std::int64_t input) {
        auto others = left;
        std::erase(others, input);
        const auto kept = indexTensor(others, at::kCPU);
        const auto own = products.index_select(0, kept);
        return (at::linalg_inv(gram.index_select(0, kept).index_select(1, kept)).mm(own) * own).sum().item<double>();
    };
    for (auto removed = elimination.removeCheapest(); !removed.empty(); removed = elimination.removeCheapest()) {
        for (const auto input : removed) {
            if (input !=
                std::ranges::max(std::span(left).first(left.size() - (hasIntercept ? 1 : 0)), {}, explainedWithout))
                return false;
            std::erase(left, input);
        }
    }
    return std::ssize(left) == columns - inputs;
}

KnapsackTrial chooseAmongRandomShapes(int seed, bool isEven) {
    constexpr int parts = 3, layerCount = 3;
    auto next = [key = scrambled(seed)]() mutable { return uniformOf(key++); };
    CostTable table{.fixed = 1};
    std::vector<LayerChoices> layers;
    for (const bool isFeedForward : {false, true})
        table.costs[{{}, isFeedForward}] = {{1, 0.5 + next()}, {parts, 2 + next()}};
    for (int index = 0; index < layerCount; ++index) {
        auto& layer = layers.emplace_back(LayerChoices{{AttentionKind::Encoder, index}, {}, index > 0});
        for (const bool isFeedForward : {false, true}) {
            const double step = next(), middle = step + next();
            layer.sublayers.push_back(
                {{layer.layer, isFeedForward}, {{0}, {1}, {2}}, 0, {1, 2, parts}, {3, middle, step, 0}});
        }
        layer.removalError = 4 * next();
    }
    const ShapeChooser chooser(layers, table, isEven);
    const double limit = chooser.currentCost().own * (0.4 + 0.5 * next());
    const auto shape = chooser.best({limit, limit});

    const auto isUniform = [](std::vector<std::vector<int>> kept) {
        std::erase(kept, std::vector<int>());
        return std::ranges::count(kept, kept.front()) == std::ssize(kept);
    };
    KnapsackTrial trial{shape.error, HUGE_VAL, shape.cost.own <= limit, isUniform(shape.kept)};
    // A digit for each layer: its two sizes, or 9 where it goes.
    for (int code = 0; code < 1000; ++code) {
        double cost = table.fixed, error = 0;
        std::vector<std::vector<int>> kept;
        for (int digits = code; const auto& layer : layers) {
            const int digit = std::exchange(digits, digits / 10) % 10;
            kept.push_back(digit == 9 ? std::vector<int>() : std::vector{1 + digit / parts, 1 + digit % parts});
            error += digit < 9 ? 0 : layer.isRemovable ? layer.removalError : HUGE_VAL;
            for (std::size_t index = 0; index < kept.back().size(); ++index) {
                cost += table.costOf(layer.sublayers[index].branch, kept.back()[index]);
                error += layer.sublayers[index].errors[kept.back()[index]];
            }
        }
        if (cost <= limit && std::isfinite(error) && (!isEven || isUniform(kept)))
            trial.leastError = std::min(trial.leastError, error);
    }
    return trial;
}

} // namespace headscope::test
