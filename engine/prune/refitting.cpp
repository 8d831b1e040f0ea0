#include "engine/prune/refitting.h"

#include "engine/core/errors.h"
#include "engine/io/freememory.h"
#include "engine/model/runtime/devices.h"
#include "engine/prune/branchwalk.h"
#include "engine/prune/projectionfit.h"
#include "engine/task/workspace.h"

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

    /// Whether a branch can add to the stream what later layers did. A norm after it would undo that.
    bool canStandInForLayers() const {
        return batch.model.architecture.normPlacement == NormPlacement::BeforeBranch && !pruned.normalisesOutput();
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

std::set<BranchId> branchesDamagedBy(const Cut& cut, const HeadMask& silent) {
    std::set<BranchId> damaged;
    for (const auto head : cut.heads)
        if (!silent.isOff(head))
            damaged.insert({head.layer});
    for (const auto& [layer, units] : cut.keptUnits)
        damaged.insert({layer, true});
    return damaged;
}

} // namespace

Steps Refitting::refit(Cut cut, HeadMask& mask, const Stage& stage) {
    const auto& model = *m_calibration.model();
    const auto& silent = m_calibration.silent();
    const Variant original(m_calibration.model());
    const Pass pass{original, stage.cancellation};
    mask = HeadMask(cut.heads);
    const auto damaged = branchesDamagedBy(cut, silent);
    if (damaged.empty())
        co_return;
    auto gone = cut;
    gone.heads.insert(silent.offHeads().begin(), silent.offHeads().end());

    auto walks = startWalks(m_calibration);
    const auto branches = branchesOf(model);
    const auto total = std::ssize(branches) * std::ssize(walks);
    const bool keepsTargets = !m_targets.empty() || hasRoomForTargets(m_calibration);
    m_targets.resize(keepsTargets ? total : 0);
    std::map<BranchId, Linear> projections;
    for (std::int64_t index = 0, end = 0; index < std::ssize(branches); index = end) {
        const auto branch = branches[index];
        // The original goes on through the removed layers that follow.
        for (end = index + 1; end < std::ssize(branches) && cut.removes(branches[end].layer);)
            ++end;
        std::optional<ProjectionFit> fit;
        if (!projections.empty() || damaged.contains(branch) || end > index + 1)
            fit.emplace(m_calibration, branch, gone);
        for (std::int64_t place = 0; auto& walk : walks) {
            walk.pruned.open(branch, pass);
            Tensor target;
            for (auto next = index; next < end; ++next) {
                Tensor unkept;
                auto& known = keepsTargets ? m_targets[next * std::ssize(walks) + place] : unkept;
                if (!known.defined())
                    known = walk.nextTarget(branches[next], pass);
                if (next == index || walk.canStandInForLayers())
                    target = known;
            }
            if (fit)
                fit->add(walk.firstItem, walk.batch.ends.size(), walk.pruned.hidden(), walk.wantedFor(target));
            ++place;
            co_yield stage.pause("Refitting", index * std::ssize(walks) + place, total);
        }
        if (fit) {
            co_yield fit->solve();
            projections[branch] = fit->projection();
        }
        for (auto walk = walks.begin(); walk != walks.end() && end < std::ssize(branches); ++walk) {
            const auto& hidden = walk->pruned.hidden();
            walk->pruned.close(fit ? fit->project(hidden) : outputProjection(model, branch).forward(hidden), pass);
            co_yield Steps::pause;
        }
    }
    mask.setWeights(changedWeightsOf(std::make_shared<Overrides>(model, std::move(projections), std::move(cut)),
                                     "refitted on " + m_calibration.description(), false));
}

void requireRefittingMemory(const Workspace& calibration, double rankingBytes) {
    // The reporting set's memoised runs keep those of the last few points alive.
    constexpr double earlierWeightsHeld = 3;
    const auto& model = *calibration.model();
    const double needed = std::max(rankingBytes, refittingBytes(model, tokensIn(calibration))) +
                          earlierWeightsHeld * refittedWeightBytes(model);
    if (const auto free = static_cast<double>(freeMemoryOn(model.device().str())); needed > free)
        throw InputError("Refitting on ", calibration.corpus().size(), " examples needs about ",
                         std::lround(needed / 1e6), " MB of memory, and ", std::lround(free / 1e6),
                         " MB is free. Calibrate on fewer (--calibration-size), or close other programs.");
}

std::int64_t tokensIn(const Workspace& calibration) {
    std::int64_t tokens = 0;
    for (const auto& example : calibration.corpus())
        tokens += std::max(std::ssize(example.source.ids), std::ssize(example.target));
    return tokens;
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
