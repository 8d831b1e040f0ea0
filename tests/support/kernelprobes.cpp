#include "tests/support/kernelprobes.h"

#include "engine/model/attention/attentionweights.h"
#include "engine/model/kernels/int8matrix.h"
#include "engine/model/kernels/matrix.h"
#include "engine/probe/gradients.h"
#include "engine/probe/scorers.h"
#include "engine/task/workspace.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/randn.h>

namespace headscope::test {
namespace {

constexpr std::int64_t caseHeads = 4;
constexpr std::int64_t biasReach = 5;

/// [heads, rows, size]
Tensor headsIn(const Tensor& packed, std::int64_t first, std::int64_t rows, const AttentionInputs& inputs) {
    const auto heads = packed.narrow(0, first, rows).unflatten(1, {-1, inputs.headSize()}).transpose(0, 1);
    return heads.size(0) == caseHeads ? heads : heads.index_select(0, inputs.keyValueOfHead);
}

Tensor textbookWeights(const AttentionInputs& inputs, const AttentionSpan& span,
                       const AttentionPlan::Options& options) {
    const auto distances = at::arange(span.keys, at::kLong) -
                           at::arange(span.position, span.position + span.queries, at::kLong).unsqueeze(1);
    auto scores = headsIn(inputs.query, span.firstQuery, span.queries, inputs)
                      .bmm(headsIn(inputs.key, span.firstKey, span.keys, inputs).transpose(1, 2)) *
                  inputs.scale;
    if (options.positionBias.defined())
        scores =
            scores + options.positionBias.index_select(1, distances.clamp(-biasReach, biasReach).flatten() + biasReach)
                         .view(scores.sizes());
    if (options.isCausal)
        scores = scores.masked_fill(distances > 0, -INFINITY);
    return scores.masked_fill(distances.abs() > options.reach, -INFINITY).softmax(2);
}

Tensor attendByTextbook(const AttentionInputs& inputs, const AttentionPlan& plan) {
    std::vector<Tensor> outputs;
    for (const auto& span : plan.spans())
        outputs.push_back(textbookWeights(inputs, span, plan.options())
                              .bmm(headsIn(inputs.value, span.firstKey, span.keys, inputs))
                              .transpose(0, 1)
                              .flatten(1));
    return at::cat(outputs);
}

std::vector<Tensor> errorsOfWeights(const AttentionInputs& inputs, const std::shared_ptr<const AttentionPlan>& plan) {
    const at::NoGradGuard noGradients;
    const AttentionWeights weights(inputs, plan);
    const auto isCounted = (at::randn({inputs.key.size(0)}) > 0).to(at::kFloat);
    const auto all = weights.all();
    const auto largest = weights.largest(isCounted);
    std::vector<Tensor> errors;
    for (std::size_t index = 0; index < all.size(); ++index) {
        const auto& span = plan->spans()[index];
        const auto wanted = textbookWeights(inputs, span, plan->options());
        errors.push_back((all[index] - wanted).flatten());
        errors.push_back((largest.narrow(0, span.firstQuery, span.queries).t() -
                          (wanted * isCounted.narrow(0, span.firstKey, span.keys)).amax(2))
                             .flatten());
        for (std::int64_t first = 0; first < span.queries; first += AttentionWeights::blockQueries)
            errors.push_back(
                (weights.block(index, first, 3) - wanted[3].slice(0, first, first + AttentionWeights::blockQueries))
                    .flatten());
    }
    return errors;
}

/// Each row on its own scale.
Tensor roundedToInt8(const Tensor& rows) {
    const auto scales = rows.abs().amax(1, true) / 127;
    return (rows / scales).round().to(at::kDouble) * scales;
}

/// Up to 0.3 off a multiple of a row's scale, so that no value lies near a tie.
Tensor nearlyWhole(std::int64_t rows, std::int64_t columns, bool isExtreme) {
    auto values = at::randn({rows, columns});
    if (isExtreme)
        return values.sign();
    values = (values * 40).round().clamp(-126, 126) + at::randn({rows, columns}).clamp(-1, 1) * 0.3;
    values.select(1, 0).fill_(127);
    return values * at::randn({rows, 1}) / 40;
}

} // namespace

double largestAttentionError(const AttentionCase& problem) {
    const auto keyWidth = (problem.isGrouped ? 2 : caseHeads) * problem.headSize;
    const auto& last = problem.spans.back();
    const auto keyValue = at::randn({last.firstKey + last.keys + 4, 2 * keyWidth}).fill_(NAN);
    for (const auto& span : problem.spans)
        keyValue.narrow(0, span.firstKey, span.keys).normal_();
    const auto query = at::randn({last.firstQuery + last.queries, caseHeads * problem.headSize}).requires_grad_();
    std::vector<Tensor> leaves{query, keyValue.requires_grad_()};
    const auto bias =
        problem.hasBias ? leaves.emplace_back(at::randn({caseHeads, 2 * biasReach + 1}).requires_grad_()) : Tensor();
    const auto seed = at::randn(query.sizes()) / 8;
    const auto inputs = [&] {
        return AttentionInputs{.query = query,
                               .key = keyValue.narrow(1, 0, keyWidth),
                               .value = keyValue.narrow(1, keyWidth, keyWidth),
                               .heads = caseHeads,
                               .scale = 0.4,
                               .keyValueOfHead = problem.isGrouped ? indexTensor({0, 0, 0, 1}, at::kCPU) : Tensor(),
                               .hasEqualGroups = !problem.isGrouped};
    };
    const auto planFor = [&](bool isStepwise) {
        return std::make_shared<const AttentionPlan>(
            problem.spans, AttentionPlan::Options{problem.isCausal, bias, problem.reach, {}, {}, isStepwise});
    };
    const auto results = [&](decltype(attend) way, bool isStepwise) {
        const auto output = way(inputs(), *planFor(isStepwise));
        std::vector<Tensor> parts{output.flatten()};
        for (const auto& gradient : gradientsOf(output, seed, leaves))
            parts.push_back(gradient.flatten());
        return at::cat(parts);
    };
    const auto wanted = results(attendByTextbook, false);
    auto errors = errorsOfWeights(inputs(), planFor(false));
    errors.insert(errors.end(), {results(attendFused, false) - wanted, results(attendOnCpu, false) - wanted,
                                 results(attendOnCpu, true) - wanted});
    return at::cat(errors).abs().max().item<double>();
}

double largestInt8Error(const Int8Case& problem) {
    const auto x = nearlyWhole(problem.rows, problem.inputs, problem.isExtreme);
    const auto weights = nearlyWhole(problem.outputs, problem.inputs, problem.isExtreme) / std::sqrt(problem.inputs);
    const auto bias = problem.adds ? at::randn({problem.outputs}) : Tensor();
    const auto addend = problem.adds ? at::randn({problem.rows, problem.outputs}) : Tensor();
    auto wanted = roundedToInt8(x).mm(roundedToInt8(weights).t());
    if (problem.adds)
        wanted += bias;
    if (problem.activation)
        wanted = activate(*problem.activation, wanted);
    if (problem.adds)
        wanted += addend;
    const auto found = Int8Matrix(weights.t(), problem.instructions).multiply(x, bias, addend, problem.activation);
    return (found - wanted).abs().max().item<double>();
}

std::vector<std::int64_t> finiteRowsAfter(float value) {
    const auto x = at::randn({3, 70});
    x[1][33].fill_(value);
    const Int8Matrix matrix(at::randn({70, 20}), kernels::instructionSets().back());
    return toIndices(matrix.multiply(x, {}, {}, Activation::Relu).isfinite().all(1));
}

double largestRecomputationDifference(const WorkspaceHandle& workspace, ScoreKind kind, const HeadMask& mask) {
    std::vector<Item> items;
    for (const auto& example : workspace->corpus())
        if (!example.target.empty() && items.size() < 6)
            items.push_back(wholeItemOf(example));
    const Variant variant(workspace->model(), mask);
    const auto scorer = kind == ScoreKind::Importance ? sumImportance
                        : kind == ScoreKind::AttnLrp  ? sumAttnLrp
                                                      : sumRelevance;
    const auto kept = scorer(items, {variant}).score.means(mask);
    const auto recomputed = scorer(items, {.variant = variant, .recomputesLayers = true}).score.means(mask);
    double largest = 0, difference = 0;
    for (const auto head : workspace->info().layout.heads()) {
        largest = std::max(largest, kept.at(head).value_or(0));
        difference = std::max(difference, std::abs(kept.at(head).value_or(-1) - recomputed.at(head).value_or(-1)));
    }
    TORCH_CHECK(largest > 0, "no head has a score");
    return difference / largest;
}

bool survivesNarrowing(std::int64_t rows, std::int64_t inputs, std::int64_t outputs, bool rounded) {
    const auto weights = at::randn({inputs, outputs}).to(rounded ? at::kBFloat16 : at::kFloat).to(at::kFloat);
    const Matrix matrix(weights, Matrix::Use::Products);
    const auto input = at::randn({rows, inputs});
    const auto before = matrix.multiply(input, {}, {});
    matrix.prepareForFewRows();
    return matrix.multiply(input, {}, {}).equal(before);
}

} // namespace headscope::test
