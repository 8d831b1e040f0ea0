#include "engine/prune/refitting.h"

#include "engine/core/freememory.h"
#include "engine/prune/branchwalk.h"
#include "engine/prune/projectionfit.h"

#include <list>

namespace headscope {
namespace {

/// A step takes these through one branch.
constexpr std::int64_t cpuBatchTokens = 768;
constexpr std::int64_t gpuBatchTokens = 8192;

/// One batch, through the original model and the pruned one.
struct TwinWalk {
    TwinWalk(const Model& model, const std::vector<Item>& items, std::size_t firstItem)
        : firstItem(firstItem), batch(model, items), dense(batch), pruned(batch) {}

    /// Takes the original model through the branch. Returns the stream after it, before any norm.
    Tensor nextTarget(BranchId branch, const Pass& pass) {
        dense.open(branch, pass);
        const auto projected = outputProjection(batch.model, branch).forward(dense.hidden());
        // A norm on the projection would undo most of a correction to the stream, so there its output is the target.
        auto target = dense.normalisesOutput() ? projected : projected + dense.residual();
        dense.close(projected, pass);
        return target;
    }

    /// What the open branch's projection should put out.
    Tensor wantedFor(const Tensor& target) const {
        return pruned.normalisesOutput() ? target : target - pruned.residual();
    }

    std::size_t firstItem;
    ForcedBatch batch;
    BranchWalk dense;
    BranchWalk pruned;
};

/// A list, as each walk points at its batch.
std::list<TwinWalk> startWalks(const Calibration& calibration) {
    const auto& model = *calibration.model();
    const auto limit = model.device().is_cpu() ? cpuBatchTokens : gpuBatchTokens;
    const auto& items = calibration.items();
    std::list<TwinWalk> walks;
    for (std::size_t next = 0; next < items.size();) {
        const auto first = next;
        std::vector<Item> batch;
        for (std::int64_t tokens = 0; next < items.size() && tokens < limit; ++next) {
            batch.push_back(items[next]);
            tokens += std::ssize(items[next].source->ids);
        }
        walks.emplace_back(model, batch, first);
    }
    return walks;
}

/// Only on the CPU: a GPU has more speed to spare than memory.
bool hasRoomForTargets(const Calibration& calibration) {
    const auto& model = *calibration.model();
    std::int64_t rows = 0;
    for (const auto branch : branchesOf(model))
        rows += calibration.firstRow(calibration.items().size(), branch);
    const double bytes = sizeof(float) * static_cast<double>(rows) * model.architecture.width;
    const auto tokens = calibration.firstRow(calibration.items().size(), branchesOf(model).back());
    return model.device().is_cpu() && bytes + refittingBytes(model, tokens) < static_cast<double>(freeMemory()) / 3;
}

} // namespace

Steps Refitting::refit(HeadMask& mask, const Stage& stage) {
    const auto& model = *m_calibration.model();
    const auto& silent = m_calibration.silent();
    const Variant original(m_calibration.model());
    const Pass pass{original, stage.cancellation};
    auto gone = mask.offHeads();
    gone.insert(silent.offHeads().begin(), silent.offHeads().end());
    std::set<BranchId> damaged;
    for (const auto head : mask.offHeads())
        if (!silent.isOff(head))
            damaged.insert({head.layer});
    if (damaged.empty())
        co_return;

    auto walks = startWalks(m_calibration);
    const auto branches = branchesOf(model);
    const auto total = std::ssize(branches) * std::ssize(walks);
    const bool knowsTargets = std::ssize(m_targets) == total;
    const bool keepsTargets = !knowsTargets && hasRoomForTargets(m_calibration);
    std::int64_t done = 0;
    std::map<BranchId, Linear> projections;
    for (const auto branch : branches) {
        std::optional<ProjectionFit> fit;
        if (!projections.empty() || damaged.contains(branch))
            fit.emplace(m_calibration, branch, gone);
        for (auto& walk : walks) {
            const auto target = knowsTargets ? m_targets[done] : walk.nextTarget(branch, pass);
            if (keepsTargets)
                m_targets.push_back(target);
            walk.pruned.open(branch, pass);
            if (fit)
                fit->add(walk.firstItem, walk.batch.ends.size(), walk.pruned.hidden(), walk.wantedFor(target));
            ++done;
            co_yield stage.pause("Refitting", done, total);
        }
        if (fit) {
            co_yield fit->solve();
            projections[branch] = fit->projection();
        }
        if (branch == branches.back())
            break;
        const auto& projection = fit ? fit->projection() : outputProjection(model, branch);
        for (auto& walk : walks) {
            walk.pruned.close(projection.forward(walk.pruned.hidden()), pass);
            co_yield Steps::pause;
        }
    }
    const auto overrides = std::make_shared<const Overrides>(model, std::move(projections));
    mask.setWeights({"refitted on " + m_calibration.description(), overrides->bytes(), overrides});
}

double refittedWeightBytes(const Model& model) {
    double inputs = 0;
    for (const auto branch : branchesOf(model))
        inputs += static_cast<double>(outputProjection(model, branch).weight.inputs());
    return sizeof(float) * inputs * model.architecture.width;
}

double refittingBytes(const Model& model, std::int64_t tokens) {
    // Two streams, and two encoder outputs.
    constexpr double streams = 4;
    // Two sums, their symmetric forms, their total, and a factorisation with its input.
    constexpr double gramCopies = 8;
    double widest = 0;
    for (const auto branch : branchesOf(model))
        widest = std::max(widest, static_cast<double>(outputProjection(model, branch).weight.inputs()));
    const double floats =
        static_cast<double>(tokens) * (widest + streams * model.architecture.width) + gramCopies * widest * widest;
    return sizeof(float) * floats + refittedWeightBytes(model);
}

} // namespace headscope
