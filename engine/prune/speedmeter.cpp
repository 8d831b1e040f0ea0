#include "engine/prune/speedmeter.h"

#include "engine/model/compaction.h"
#include "engine/model/footprint.h"
#include "engine/task/workspace.h"

#include <numeric>

namespace headscope {
namespace {

/// The first finds what a sublayer costs just for being there.
constexpr std::array tabulatedShares{0.02, 0.5, 1.0};

} // namespace

SpeedMeter::SpeedMeter(const Workspace& set, const PruneRequest& request, const Stage& stage, std::vector<double> log)
    : m_model(set.model()), m_request(request), m_stage(stage), m_stopwatch(set, request.timed, stage),
      m_log(std::move(log)) {}

double SpeedMeter::logged(double measured) {
    if (!isReplaying())
        m_log.push_back(measured);
    return m_log[m_place++];
}

double SpeedMeter::countOf(const Cut& cut) const {
    if (m_request.aimsAtSpeed())
        return operationsAfter(cut, *m_model, m_stopwatch.work().length);
    // One more, so that a model without heads has a finite speed-up.
    return static_cast<double>(1 + m_model->architecture.headLayout().heads().size() - cut.heads.size());
}

Steps SpeedMeter::costOf(const Cut& cut, double& cost) {
    if (isTimed() && !isReplaying()) {
        const Variant variant(m_model, bareMaskOf(*m_model, cut));
        std::shared_ptr<const Model> model;
        auto cutting = compact(variant, model);
        co_yield std::move(cutting);
        co_yield m_stopwatch.timeAlone(*model, cost);
    }
    cost = isTimed() ? logged(cost) : countOf(cut);
}

Cut SpeedMeter::cutKeeping(BranchId kind, double share, double& size) const {
    const auto& architecture = m_model->architecture;
    const auto layout = architecture.headLayout();
    Cut cut;
    int layers = 0;
    size = 0;
    for (const auto branch : branchesOf(*m_model)) {
        const auto heads = layout.heads(branch.layer);
        const bool isOfKind = branch.layer.kind == kind.layer.kind && branch.isFeedForward == kind.isFeedForward;
        const double whole =
            branch.isFeedForward ? architecture.unitsOf(branch.layer) : static_cast<double>(heads.size());
        const int kept = isOfKind ? static_cast<int>(std::ceil(share * whole)) : 0;
        if (branch.isFeedForward) {
            auto& units = cut.keptUnits[branch.layer];
            units.resize(kept);
            std::iota(units.begin(), units.end(), 0);
        } else {
            cut.heads.insert(heads.begin() + kept, heads.end());
        }
        size += kept;
        layers += kept > 0 ? 1 : 0;
    }
    size /= std::max(layers, 1);
    return cut;
}

Steps SpeedMeter::tabulate(CostTable& table) {
    const auto& architecture = m_model->architecture;
    if (isTimed() && canPoolEarly(architecture) && architecture.encoder.layers > 1)
        table.pooledLayer = LayerId{AttentionKind::Encoder, architecture.encoder.layers - 1};
    double size = 0;
    const auto empty = cutKeeping({}, 0, size);
    co_yield costOf(empty, table.fixed);
    const auto branches = branchesOf(*m_model);
    auto kinds = branches;
    std::erase_if(kinds, [](BranchId branch) { return branch.layer.index > 0; });
    for (std::int64_t done = 0; const auto kind : kinds) {
        co_yield m_stage.pause("Timing the parts", done++, std::ssize(kinds));
        const auto layers = std::ranges::count_if(branches, [&](BranchId branch) {
            return branch.layer.kind == kind.layer.kind && branch.isFeedForward == kind.isFeedForward &&
                   branch.layer != table.pooledLayer && outputProjection(*m_model, branch).weight.inputs() > 0;
        });
        double least = 0, leastSize = 0;
        for (const double share : tabulatedShares) {
            const auto cut = cutKeeping(kind, share, size);
            if (layers == 0 || size <= leastSize || (share < 1 && !kind.isFeedForward && architecture.normsSpanHeads))
                continue;
            double cost = 0;
            co_yield costOf(cut, cost);
            // Whatever the noise, more must cost more.
            least = std::max((cost - table.fixed) / static_cast<double>(layers), least + 1e-6 * table.fixed);
            table.costs[kind][leastSize = size] = least;
        }
    }
}

Steps SpeedMeter::time(const HeadMask& mask, Speed& speed) const {
    co_yield m_stage.pause("Timing", 0, 1);
    const Variant variant(m_model, mask);
    std::shared_ptr<const Model> model;
    auto cutting = compact(variant, model);
    co_yield std::move(cutting);
    co_yield m_stopwatch.timePaired(*model, *m_model, speed);
    speed.footprint = footprintOf(*m_model, mask, speed.length);
}

Steps SpeedMeter::speedUpOf(const Cut& cut, double& speedUp) {
    Speed speed;
    if (isTimed() && !isReplaying()) {
        const auto mask = bareMaskOf(*m_model, cut);
        co_yield time(mask, speed);
    }
    speedUp = isTimed() ? logged(speed.speedUp) : countOf({}) / countOf(cut);
}

Steps SpeedMeter::measure(const HeadMask& mask, double& speedUp, std::optional<Speed>& speed) {
    if (m_request.aimsAtSpeed())
        co_yield time(mask, speed.emplace());
    speedUp = isTimed() ? logged(speed->speedUp) : countOf({}) / countOf(mask.cut());
}

} // namespace headscope
