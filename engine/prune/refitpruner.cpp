#include "engine/prune/headcosts.h"
#include "engine/prune/pruner.h"
#include "engine/prune/refitting.h"
#include "engine/prune/sensitivity.h"
#include "engine/task/workspace.h"

#include <ATen/ops/cat.h>

namespace headscope {
namespace {

/// Each step is ranked on so many source tokens, the next part of the calibration set.
constexpr std::int64_t rankingTokens = 10'000;

/// A layer's rows, batch by batch.
struct LayerRows {
    /// Those that are still on.
    std::vector<HeadId> heads;
    Tensor features;
    std::vector<Tensor> outputs, gradients, rowScales, exampleOfRow;
};

double headRankingBytes(const Workspace& calibration) {
    const auto& model = *calibration.model();
    double features = 0;
    for (const auto branch : branchesOf(model))
        features += branch.isFeedForward ? 0 : static_cast<double>(outputProjection(model, branch).weight.inputs());
    return 2 * sizeof(float) * features * static_cast<double>(std::min(tokensIn(calibration), rankingTokens));
}

class RefitPruner : public Pruner {
public:
    RefitPruner(std::shared_ptr<Workspace> calibration, const Stage& stage, Cut besides)
        : m_calibration(std::move(calibration)), m_stage(stage), m_cut(std::move(besides)) {}

    Steps rank(const HeadMask& current, int count, std::vector<HeadId>& candidates) override {
        co_yield prepare();
        std::map<LayerId, LayerRows> layers;
        co_yield gatherRows(current, candidates, layers);
        std::map<LayerId, HeadCosts> costs;
        for (auto& [layer, rows] : layers) {
            costs.emplace(layer, costsOf(layer, rows));
            co_yield m_stage.pause("Ranking heads", std::ssize(costs), std::ssize(layers));
        }
        const auto placeOf = [&layers](HeadId head) {
            const auto& heads = layers.at(head.layer).heads;
            return std::ranges::find(heads, head) - heads.begin();
        };
        const auto& silent = m_calibration.silent();
        for (auto next = candidates.begin(); next != candidates.begin() + count; ++next) {
            std::iter_swap(next, std::ranges::min_element(next, candidates.end(), {}, [&](HeadId head) {
                               return std::pair(
                                   silent.isOff(head) ? -1 : costs.at(head.layer).costs().at(placeOf(head)), head);
                           }));
            if (!silent.isOff(*next))
                costs.at(next->layer).remove(placeOf(*next));
            co_yield m_stage.pause("Choosing heads", next - candidates.begin() + 1, count);
        }
    }

    Steps passOver(const HeadMask&) override {
        co_yield prepare();
        m_nextItem = (m_nextItem + itemsToRankOn()) % m_calibration.items().size();
        ++m_round;
    }

    Steps compensate(HeadMask& mask) override {
        co_yield prepare();
        m_cut.heads = mask.offHeads();
        auto refitting = m_refitting.refit(m_cut, mask, m_stage);
        co_yield std::move(refitting);
    }

private:
    Steps prepare() {
        if (m_calibration.items().empty())
            co_yield m_calibration.prepare(m_stage);
    }

    /// From the next one on.
    std::size_t itemsToRankOn() const {
        const auto& items = m_calibration.items();
        std::size_t count = 0;
        for (std::int64_t tokens = 0; count < items.size() && tokens < rankingTokens; ++count)
            tokens += std::ssize(items[(m_nextItem + count) % items.size()].source->ids);
        return count;
    }

    std::map<LayerId, LayerRows> layersToRank(const HeadMask& current, const std::vector<HeadId>& candidates) const {
        const auto& model = *m_calibration.model();
        const auto layout = model.architecture.headLayout();
        auto gone = m_calibration.silent().offHeads();
        gone.insert(current.offHeads().begin(), current.offHeads().end());
        std::map<LayerId, LayerRows> layers;
        for (const auto head : candidates) {
            if (gone.contains(head) || layers.contains(head.layer))
                continue;
            auto& rows = layers[head.layer];
            std::ranges::set_difference(layout.heads(head.layer), gone, std::back_inserter(rows.heads));
            rows.features = indexTensor(m_calibration.featuresLeftBy({gone}, {head.layer}), model.device());
        }
        return layers;
    }

    Steps gatherRows(const HeadMask& current, const std::vector<HeadId>& candidates,
                     std::map<LayerId, LayerRows>& layers) {
        layers = layersToRank(current, candidates);
        if (layers.empty())
            co_return;
        const Variant variant(m_calibration.model(), current);
        const Pass pass{variant, m_stage.cancellation};
        const auto& items = m_calibration.items();
        const auto wanted = itemsToRankOn();
        ++m_round;
        for (std::size_t done = 0; done < wanted;) {
            const auto add = [&](const std::vector<Item>& batch) {
                layers = withRowsOf(batch, static_cast<std::int64_t>(done), pass, layers);
            };
            const auto taken =
                m_calibration.workOnBatch(m_nextItem, std::min(items.size(), m_nextItem + wanted - done), add);
            done += taken;
            m_nextItem = (m_nextItem + taken) % items.size();
            co_yield m_stage.pause("Scoring heads", static_cast<std::int64_t>(done), static_cast<std::int64_t>(wanted));
        }
    }

    std::map<LayerId, LayerRows> withRowsOf(const std::vector<Item>& items, std::int64_t firstExample, const Pass& pass,
                                            std::map<LayerId, LayerRows> layers) const {
        const FisherProbe batch(items, pass, m_calibration.seed() + m_round);
        std::vector<const Attention*> attentions;
        std::vector<Tensor> outputs;
        for (const auto& branch : batch.tape) {
            if (branch.attention && layers.contains(branch.attention->id)) {
                attentions.push_back(branch.attention);
                outputs.push_back(branch.hidden);
            }
        }
        const auto gradients = batch.gradientsAt(outputs);
        for (std::size_t index = 0; index < outputs.size(); ++index) {
            const auto& attention = *attentions[index];
            const BranchId branch{attention.id};
            auto& rows = layers.at(attention.id);
            const auto headFeatures = rows.features.narrow(0, 0, std::ssize(rows.heads) * headSize(attention.id));
            rows.outputs.push_back(
                withIntercept(outputs[index].detach(), attention.output).index_select(1, rows.features));
            rows.gradients.push_back(gradients[index].index_select(1, headFeatures));
            rows.rowScales.push_back(m_calibration.sensitivity(branch).rowScales.narrow(
                0, m_calibration.firstRow(m_nextItem, branch), outputs[index].size(0)));
            rows.exampleOfRow.push_back(
                indexTensor(batch.queriesOf(attention.id.kind).sentenceOfEachRow(), batch.model.device()) +
                firstExample);
        }
        return layers;
    }

    std::int64_t headSize(LayerId layer) const {
        return m_calibration.model()->architecture.stackOf(layer.kind).headSize;
    }

    /// Empties the rows, so that they are never held twice.
    HeadCosts costsOf(LayerId layer, LayerRows& rows) const {
        const auto joined = [](std::vector<Tensor>& parts) { return at::cat(std::exchange(parts, {})); };
        return {{joined(rows.outputs), joined(rows.gradients), joined(rows.rowScales), joined(rows.exampleOfRow)},
                headSize(layer)};
    }

    Calibration m_calibration;
    Refitting m_refitting{m_calibration};
    const Stage& m_stage;
    Cut m_cut;
    std::size_t m_nextItem = 0;
    std::uint64_t m_round = 0;
};

} // namespace

std::unique_ptr<Pruner> createRefitPruner(std::shared_ptr<Workspace> calibration, const Stage& stage,
                                          const Cut& besides) {
    requireRefittingMemory(*calibration, headRankingBytes(*calibration));
    return std::make_unique<RefitPruner>(std::move(calibration), stage, besides);
}

} // namespace headscope
