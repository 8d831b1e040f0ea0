#include "engine/prune/sublayerranking.h"

#include "engine/prune/elimination.h"
#include "engine/prune/ridge.h"
#include "engine/prune/sensitivity.h"

#include <ATen/ops/linalg_solve_triangular.h>
#include <numeric>

namespace headscope {
namespace {

/// Of the calibration set's thirds, two give the order and one the errors, from up to so many tokens each.
constexpr int thirds = 3;
constexpr std::int64_t tokensPerThird = 8000;
/// Effects on predictions that lie further apart count as independent.
constexpr std::int64_t tokensActingTogether = 32;

using Indices = std::vector<std::int64_t>;

/// What is found out about one sublayer.
struct Evidence {
    Sublayer* sublayer = nullptr;
    const Linear* projection = nullptr;
    /// The columns of its hidden state that are left, then the intercept's; and each part's places in that.
    Indices columns;
    std::vector<Indices> placesOfPart;
    std::optional<NormalEquations> equations;
    /// The same columns, with the intercept's first and then by rank, and the Cholesky factor of their Gram matrix.
    Tensor rankedColumns;
    Tensor factor;
    /// For each of those but the intercept: the error if it and all after it go.
    Tensor errors;
    double errorWithoutOutput = 0;

    int intercepts() const { return projection->bias.defined() ? 1 : 0; }
};

/// Adds up the effects that act together: a text's on its one prediction, or those of a stretch of tokens.
Sentences groupsOf(const TokenBatch& tokens, const Model& model) {
    Indices groupOfRow;
    for (const auto& span : tokens.spans) {
        const auto first = groupOfRow.empty() ? 0 : groupOfRow.back() + 1;
        for (std::int64_t row = 0; row < span.queries; ++row)
            groupOfRow.push_back(first + (model.architecture.task->pools() ? 0 : row / tokensActingTogether));
    }
    return {groupOfRow, model.device()};
}

class SublayerRanking {
public:
    SublayerRanking(const Calibration& calibration, const HeadMask& current, int round, const Stage& stage,
                    std::vector<LayerChoices>& layers)
        : m_calibration(calibration), m_variant(calibration.model(), current), m_pass{m_variant, stage.cancellation},
          m_branches(branchesOf(m_variant.model())), m_round(round), m_stage(stage), m_layers(layers) {
        for (auto& layer : layers)
            for (auto& sublayer : layer.sublayers)
                if (sublayer.sizeOf(sublayer.levels.back()) > 0 && (sublayer.levels.size() > 1 || layer.isRemovable))
                    m_evidence.emplace(sublayer.branch, evidenceFor(sublayer));
    }

    Steps run(bool sharesHeads) {
        const BatchWork gather = std::bind_front(&SublayerRanking::addToGrams, this);
        for (int third = 1; third < thirds; ++third)
            co_yield forEachBatch(m_round + third, "Watching the heads and units", gather);
        std::map<BranchId, std::vector<Evidence*>> together;
        for (auto& [branch, evidence] : m_evidence) {
            const bool isShared = sharesHeads && !branch.isFeedForward && branch.layer.kind != AttentionKind::Cross;
            together[isShared ? BranchId{{branch.layer.kind, 0}} : branch].push_back(&evidence);
        }
        for (std::int64_t done = 0; const auto& group : together) {
            co_yield order(group.second);
            ++done;
            co_yield m_stage.pause("Ranking the heads and units", done, std::ssize(together));
        }
        const BatchWork measure = std::bind_front(&SublayerRanking::addErrors, this);
        co_yield forEachBatch(m_round, "Estimating what each size costs", measure);
        conclude();
    }

private:
    using BatchWork = std::function<void(std::size_t firstItem, const std::vector<Item>&)>;

    const Architecture& architecture() const { return m_variant.model().architecture; }

    Evidence evidenceFor(Sublayer& sublayer) const {
        const auto branch = sublayer.branch;
        Evidence evidence{&sublayer, &outputProjection(m_variant.model(), branch)};
        const auto present = architecture().headLayout().heads(branch.layer);
        const std::int64_t headSize = architecture().stackOf(branch.layer.kind).headSize;
        for (const auto& part : sublayer.parts) {
            auto& places = evidence.placesOfPart.emplace_back();
            for (const int index : part) {
                // The variant's feed-forward has just the units that are left, in their order.
                const auto first =
                    branch.isFeedForward
                        ? std::ssize(evidence.columns)
                        : (std::ranges::find(present, index, &HeadId::index) - present.begin()) * headSize;
                for (auto column = first; column < first + (branch.isFeedForward ? 1 : headSize); ++column) {
                    places.push_back(std::ssize(evidence.columns));
                    evidence.columns.push_back(column);
                }
            }
        }
        if (evidence.intercepts() > 0)
            evidence.columns.push_back(evidence.projection->weight.inputs());
        evidence.equations.emplace(std::ssize(evidence.columns), 0, m_variant.model().device());
        return evidence;
    }

    /// A batch that runs out of memory half way counts twice in some layers, which does no harm.
    Steps forEachBatch(int third, const char* activity, const BatchWork& work) const {
        const auto& items = m_calibration.items();
        const auto first = items.size() * (third % thirds) / thirds;
        const auto limit = std::max(first + 1, items.size() * (third % thirds + 1) / thirds);
        auto end = first;
        for (std::int64_t tokens = 0; end < limit && tokens < tokensPerThird; ++end)
            tokens += items[end].source->size();
        for (auto next = first; next < end;) {
            next += m_calibration.workOnBatch(next, end, [&](const std::vector<Item>& batch) { work(next, batch); });
            co_yield m_stage.pause(activity, static_cast<std::int64_t>(next - first),
                                   static_cast<std::int64_t>(end - first));
        }
    }

    void addToGrams(std::size_t firstItem, const std::vector<Item>& items) {
        const ForcedBatch batch(m_variant.model(), items);
        auto branch = m_branches.begin();
        watchBranches(batch.sources, batch.decoderInputs, m_pass, [&](const BranchTrace& trace) {
            const auto found = m_evidence.find(*branch++);
            if (found == m_evidence.end())
                return;
            auto& evidence = found->second;
            const auto scales =
                m_calibration.sensitivity(found->first)
                    .rowScales.narrow(0, m_calibration.firstRow(firstItem, found->first), trace.hidden.size(0));
            // In a classifier's last layer, only the pooled token counts.
            const auto rows = scales.squeeze(1).nonzero().squeeze(1);
            const auto x = withIntercept(trace.hidden.index_select(0, rows), *evidence.projection)
                               .index_select(1, indexTensor(evidence.columns, rows.device()))
                               .mul_(scales.index_select(0, rows));
            evidence.equations->add(x, x.narrow(1, 0, 0));
        });
    }

    Elimination eliminationOf(const Evidence& evidence) const {
        const auto& directions = m_calibration.sensitivity(evidence.sublayer->branch).directions;
        const auto columns = indexTensor(evidence.columns, directions.device());
        return {evidence.equations->gram(),
                evidence.projection->weight.dense()
                    .mm(directions)
                    .index_select(0, columns.narrow(0, 0, columns.size(0) - evidence.intercepts()))};
    }

    /// The sublayers get one order, and so have as many parts.
    Steps order(const std::vector<Evidence*>& group) const {
        const auto& first = *group.front()->sublayer;
        std::vector<Elimination> eliminations;
        for (const auto* evidence : group) {
            if (first.levels.size() > 1)
                eliminations.push_back(eliminationOf(*evidence));
            co_yield Steps::pause;
        }
        Indices left(first.parts.size());
        std::iota(left.begin(), left.end(), 0);
        // The last to go end up first.
        for (auto end = left.end(); !eliminations.empty() && end != left.begin() + first.lockedParts;) {
            if (first.branch.isFeedForward) {
                for (const auto unit : eliminations.front().removeCheapest())
                    *--end = unit;
            } else {
                const std::span candidates(left.begin() + first.lockedParts, end);
                std::swap(candidates[removeCheapestPart(candidates, group, eliminations)], *--end);
            }
            co_yield Steps::pause;
        }
        for (auto* evidence : group)
            adoptOrder(left, *evidence);
    }

    /// Returns its place among the candidates.
    static std::size_t removeCheapestPart(std::span<const std::int64_t> candidates, const std::vector<Evidence*>& group,
                                          std::vector<Elimination>& eliminations) {
        std::vector<double> costs(candidates.size());
        for (std::size_t place = 0; place < candidates.size(); ++place)
            for (std::size_t layer = 0; layer < group.size(); ++layer)
                if (const auto& inputs = group[layer]->placesOfPart[candidates[place]]; !inputs.empty())
                    costs[place] += eliminations[layer].costOf(inputs);
        const std::size_t cheapest = std::ranges::min_element(costs) - costs.begin();
        for (std::size_t layer = 0; layer < group.size(); ++layer)
            if (const auto& inputs = group[layer]->placesOfPart[candidates[cheapest]]; !inputs.empty())
                eliminations[layer].remove(inputs);
        return cheapest;
    }

    static void adoptOrder(const Indices& order, Evidence& evidence) {
        const auto parts = std::exchange(evidence.sublayer->parts, {});
        Indices places(evidence.intercepts(), std::ssize(evidence.columns) - 1);
        for (const auto part : order) {
            evidence.sublayer->parts.push_back(parts[part]);
            places.insert(places.end(), evidence.placesOfPart[part].begin(), evidence.placesOfPart[part].end());
        }
        const auto gram = std::exchange(evidence.equations, std::nullopt)->gram();
        const auto ranked = indexTensor(places, gram.device());
        evidence.rankedColumns = indexTensor(evidence.columns, gram.device()).index_select(0, ranked);
        evidence.factor = Ridge(gram.index_select(0, ranked).index_select(1, ranked), slightPenalty).factor();
        evidence.errors = gram.new_zeros({gram.size(0) - evidence.intercepts()}, at::kDouble);
    }

    /// With the factor L, the columns of XL⁻ᵀ are what each feature adds to those before it. Keeping the leading
    /// features and regressing the others on them drops just the later columns, so one sum from the end gives every
    /// level.
    static void addErrorsOfLevels(Evidence& evidence, const Tensor& hidden, const Tensor& gradient,
                                  const Sentences& groups) {
        const int first = evidence.intercepts();
        const auto ranked = withIntercept(hidden, *evidence.projection).index_select(1, evidence.rankedColumns);
        const auto additions = at::linalg_solve_triangular(evidence.factor, ranked.t(), false).t().slice(1, first);
        const auto effects = gradient.index_select(1, evidence.rankedColumns.slice(0, first))
                                 .mm(evidence.factor.slice(0, first).slice(1, first))
                                 .mul_(additions);
        evidence.errors += groups.sum(effects).to(at::kDouble).flip(1).cumsum(1).flip(1).square().sum(0);
    }

    void addErrors(std::size_t, const std::vector<Item>& items) {
        const FisherProbe batch(items, m_pass, m_calibration.seed() + m_round + 1);
        // For each branch: its hidden state, its output, and the stream after it.
        std::vector<Tensor> values;
        for (std::size_t index = 0; index < m_branches.size(); ++index) {
            const auto& trace = batch.tape[index];
            const auto isInEncoder = [this](std::size_t at) {
                return m_branches[at].layer.kind == AttentionKind::Encoder;
            };
            const bool endsStack = index + 1 == m_branches.size() || isInEncoder(index) != isInEncoder(index + 1);
            const auto& after = !endsStack           ? batch.tape[index + 1].residual
                                : isInEncoder(index) ? batch.encoded
                                                     : batch.lastStates;
            for (const auto& value : {trace.hidden, trace.output})
                values.push_back(value.requires_grad() ? value : after);
            values.push_back(after);
        }
        const auto gradients = batch.gradientsAt(values);
        const auto placeOf = [this](BranchId branch) {
            return std::ranges::find(m_branches, branch) - m_branches.begin();
        };
        for (auto& layer : m_layers) {
            const auto groups = groupsOf(batch.queriesOf(layer.layer.kind), batch.model);
            const auto errorOf = [&groups](const Tensor& change, const Tensor& gradient) {
                return groups.sum(change.detach() * gradient).sum(1).square().sum().item<double>();
            };
            for (const auto& sublayer : layer.sublayers) {
                if (!m_evidence.contains(sublayer.branch))
                    continue;
                auto& evidence = m_evidence.at(sublayer.branch);
                const auto place = 3 * placeOf(sublayer.branch);
                addErrorsOfLevels(evidence, values[place].detach(), gradients[place], groups);
                // A norm on the output hides from the gradient what losing all of it would do.
                if (!architecture().inputStack().feedForward.outputNorm.empty())
                    evidence.errorWithoutOutput += errorOf(values[place + 1], gradients[place + 1]);
            }
            if (architecture().normPlacement == NormPlacement::AfterResidual) {
                const auto after = 3 * placeOf({layer.layer, true}) + 2;
                const auto change = values[after] - batch.tape[placeOf({layer.layer})].residual;
                layer.removalError += errorOf(change, gradients[after]);
            }
        }
    }

    void conclude() {
        for (auto& [branch, evidence] : m_evidence) {
            requireFinite(evidence.errors.to(at::kFloat));
            const auto byFeature = evidence.errors.cpu();
            auto& sublayer = *evidence.sublayer;
            const std::int64_t features = branch.isFeedForward ? 1 : architecture().stackOf(branch.layer.kind).headSize;
            sublayer.errors.assign(sublayer.parts.size() + 1, 0);
            // Losing more never costs less.
            for (auto kept = static_cast<int>(sublayer.parts.size()) - 1; kept >= 0; --kept)
                if (const auto first = sublayer.sizeOf(kept) * features; first < byFeature.size(0))
                    sublayer.errors[kept] =
                        std::max(sublayer.errors[kept + 1], byFeature.const_data_ptr<double>()[first]);
            sublayer.errors.front() = std::max(sublayer.errors.front(), evidence.errorWithoutOutput);
        }
        for (auto& layer : m_layers) {
            double empty = 0;
            for (const auto& sublayer : layer.sublayers)
                empty += sublayer.errorOf(0);
            layer.removalError = std::max(layer.removalError, empty);
        }
    }

    const Calibration& m_calibration;
    Variant m_variant;
    Pass m_pass;
    std::vector<BranchId> m_branches;
    int m_round;
    const Stage& m_stage;
    std::vector<LayerChoices>& m_layers;
    std::map<BranchId, Evidence> m_evidence;
};

} // namespace

Steps rankSublayers(const Calibration& calibration, const HeadMask& current, int round, bool sharesHeads,
                    const Stage& stage, std::vector<LayerChoices>& layers) {
    SublayerRanking ranking(calibration, current, round, stage, layers);
    co_yield ranking.run(sharesHeads);
}

double sublayerRankingBytes(const Model& model) {
    // An elimination holds about five matrices in fp64.
    constexpr double workingCopies = 10;
    double all = 0, largest = 0;
    for (const auto branch : branchesOf(model)) {
        const double elements = std::pow(outputProjection(model, branch).weight.inputs(), 2);
        all += elements;
        largest = std::max(largest, elements);
    }
    return sizeof(float) * (all + workingCopies * largest);
}

} // namespace headscope
