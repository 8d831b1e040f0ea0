#include "engine/core/errors.h"
#include "engine/core/hashing.h"
#include "engine/core/shuffle.h"
#include "engine/prune/modelsearch.h"
#include "engine/prune/pruner.h"
#include "engine/task/workspace.h"

namespace headscope {
namespace {

/// `mask` with the first of `heads` off too, until it has `count`.
HeadMask grownTo(int count, const HeadMask& mask, const std::vector<HeadId>& heads) {
    auto grown = mask.withOriginalWeights();
    for (auto head = heads.begin(); grown.count() < count; ++head)
        grown.setOff(*head);
    return grown;
}

class HeadSearch : public ModelSearch {
public:
    HeadSearch(PointJudge& judge, const PruneRequest& request, const Stage& stage)
        : m_judge(judge), m_request(request), m_info(judge.data().info()),
          m_counts(request.cut.goesBeyondHeads() ? std::vector{static_cast<int>(request.off.size())}
                                                 : plannedCounts(request, m_info.layout)) {
        const auto& calibration = judge.sets().calibration;
        if (request.method == PruneMethod::Refit)
            m_pruner = createRefitPruner(calibration, stage, request.cut);
        else if (request.method == PruneMethod::Random)
            m_pruner = createRandomPruner(randomOrder(0));
        else
            m_pruner = createImportancePruner(calibration, request.method == PruneMethod::Iterative, stage);
    }

    Steps run() override {
        const HeadMask original;
        if (m_request.finished.empty())
            co_yield tryMask(original);
        for (std::size_t step = 0; step < m_counts.size() && m_judge.canResolve(); ++step) {
            const int count = m_counts[step];
            if (step + 1 < m_request.finished.size()) {
                co_yield adoptFinished(step + 1);
                continue;
            }
            auto heads = candidates();
            if (const int more = count - current().count(); count > std::ssize(m_request.off))
                co_yield m_pruner->rank(current(), more, heads);
            else
                heads.assign(m_request.off.begin(), m_request.off.end());
            co_yield tryCount(count, heads);
            if (current().count() < count) {
                co_yield narrowDown(count, heads);
                break;
            }
        }
        if (current().count() < std::ssize(m_request.off))
            throw InputError("The heads that are off cannot be shown to keep to the largest drop by themselves. ",
                             m_judge.sets().summary.forecast);
    }

    /// With a share of 0, the heads are given and nothing is chosen.
    std::string status() const override {
        return m_request.share > 0 ? concat(current().count(), " of ", m_counts.back(), " heads") : "";
    }

    HeadMask result() const override { return current(); }

    Steps describe(const HeadMask&, PruneUpdate& update) override {
        update.importance = m_pruner->importance();
        co_return;
    }

private:
    const HeadMask& current() const { return m_judge.current(); }

    Steps adoptFinished(std::size_t index) {
        auto mask = m_request.finished[index];
        if (mask.count() > std::ssize(m_request.off))
            co_yield m_pruner->passOver(current());
        if (index + 1 == m_request.finished.size() && !mask.weights())
            co_yield m_pruner->compensate(mask);
        m_judge.adopt(mask);
    }

    std::vector<HeadId> candidates() const {
        auto heads = removableHeads(m_request, m_info.layout);
        std::erase_if(heads, [this](HeadId head) { return current().isOff(head); });
        return heads;
    }

    /// Those that are off come first.
    std::vector<HeadId> randomOrder(int number) const {
        const auto heads = removableHeads(m_request, m_info.layout);
        std::vector<HeadId> order(m_request.off.begin(), m_request.off.end());
        for (const int index : shuffledIndices(static_cast<int>(heads.size()), scrambled(m_info.request.seed) + number))
            order.push_back(heads[index]);
        return order;
    }

    Steps narrowDown(int tooMany, const std::vector<HeadId>& heads) {
        const auto counts = countsWithin(current().count(), tooMany);
        for (std::size_t index = 0; index < counts.size() && current().count() >= std::ssize(m_request.off); ++index) {
            co_yield tryCount(counts[index], heads);
            if (current().count() < counts[index])
                break;
        }
    }

    Steps tryCount(int count, const std::vector<HeadId>& heads) {
        auto mask = grownTo(count, current(), heads);
        co_yield m_pruner->compensate(mask);
        co_yield tryMask(mask);
    }

    /// If it passes, it becomes the current mask, and a point of the curve.
    Steps tryMask(const HeadMask& mask) {
        PruneUpdate update{.point = PrunePoint()};
        bool passes = false;
        co_yield m_judge.test(mask, *update.point, passes);
        if (!passes)
            co_return;
        std::vector masks(1, mask);
        for (int number = 1; m_request.method == PruneMethod::Random && number < m_request.seeds; ++number)
            masks.push_back(grownTo(mask.count(), {}, randomOrder(number)));
        co_yield describe(mask, update);
        co_yield m_judge.publish(masks, update);
    }

    PointJudge& m_judge;
    const PruneRequest& m_request;
    const WorkspaceInfo& m_info;
    std::vector<int> m_counts;
    std::unique_ptr<Pruner> m_pruner;
};

} // namespace

std::unique_ptr<ModelSearch> createHeadSearch(PointJudge& judge, const PruneRequest& request, const Stage& stage) {
    return std::make_unique<HeadSearch>(judge, request, stage);
}

} // namespace headscope
