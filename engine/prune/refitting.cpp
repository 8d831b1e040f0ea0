#include "engine/prune/refitting.h"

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

    /// Takes the original model through the branch, and the pruned one up to its projection. Returns what that should
    /// put out.
    Tensor open(BranchId branch, bool haveParted, const Pass& pass) {
        dense.open(branch, pass);
        if (haveParted)
            pruned.open(branch, pass);
        else
            pruned = dense;
        const auto projected = outputProjection(batch.model, branch).forward(dense.hidden());
        // A norm would undo most of a correction to the stream.
        auto wanted = dense.normalisesOutput() ? projected : projected + (dense.residual() - pruned.residual());
        dense.close(projected, pass);
        return wanted;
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

} // namespace

Steps refit(const Calibration& calibration, HeadMask& mask, const Stage& stage) {
    const auto& model = *calibration.model();
    const auto& silent = calibration.silent();
    const Variant original(calibration.model());
    const Pass pass{original, stage.cancellation};
    auto gone = mask.offHeads();
    gone.insert(silent.offHeads().begin(), silent.offHeads().end());
    std::set<BranchId> damaged;
    for (const auto head : mask.offHeads())
        if (!silent.isOff(head))
            damaged.insert({head.layer});
    if (damaged.empty())
        co_return;

    auto walks = startWalks(calibration);
    const auto branches = branchesOf(model);
    const auto total = std::ssize(branches) * std::ssize(walks);
    std::int64_t done = 0;
    std::map<BranchId, Linear> projections;
    for (const auto branch : branches) {
        const bool haveParted = !projections.empty();
        std::optional<ProjectionFit> fit;
        if (haveParted || damaged.contains(branch))
            fit.emplace(calibration, branch, gone);
        for (auto& walk : walks) {
            const auto wanted = walk.open(branch, haveParted, pass);
            if (fit)
                fit->add(walk.firstItem, walk.batch.ends.size(), walk.pruned.hidden(), wanted);
            co_yield stage.pause("Refitting", ++done, total);
        }
        if (!fit)
            continue;
        co_yield fit->solve();
        const auto& projection = projections[branch] = fit->projection();
        for (auto& walk : walks) {
            walk.pruned.close(projection.forward(walk.pruned.hidden()), pass);
            co_yield Steps::pause;
        }
    }
    const auto overrides = std::make_shared<const Overrides>(model, std::move(projections));
    mask.setWeights({"refitted on " + calibration.description(), overrides->bytes(), overrides});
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
