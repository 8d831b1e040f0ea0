#include "engine/core/errors.h"
#include "engine/model/footprint.h"
#include "engine/prune/modelsearch.h"
#include "engine/prune/refitting.h"
#include "engine/prune/shapechoice.h"
#include "engine/prune/speedmeter.h"
#include "engine/prune/sublayerranking.h"
#include "engine/task/workspace.h"

#include <iomanip>

namespace headscope {
namespace {

/// The last step aims this much higher, so that the timing of its refitted model reaches the goal despite noise.
constexpr double timingMargin = 1.03;
/// A shape whose timing is this far above the aim gives up quality for nothing.
constexpr double largestExcess = 1.04;
constexpr int mostShapesTimed = 4;
constexpr int quarters = 4;

class ShapeSearch : public ModelSearch {
public:
    ShapeSearch(PointJudge& judge, const PruneRequest& request, const Stage& stage, std::vector<double> timings)
        : m_judge(judge), m_request(request), m_stage(stage), m_model(*judge.data().model()),
          m_layout(judge.data().info().layout), m_rules(shapeRulesOf(m_model.architecture, request.shapes)),
          m_meter(*judge.sets().summary.reportingSet, request, stage, std::move(timings)),
          m_calibration(judge.sets().calibration) {
        if (!request.mayRemove(PrunedPart::Units) && !request.mayRemove(PrunedPart::Layers) && !m_rules.cutsHeads) {
            m_model.architecture.requireSeparableHeads();
            throw InputError("A stock ", m_model.architecture.family,
                             " cannot have fewer heads. Remove units and layers ",
                             "(--speedup), or export in the compact format.");
        }
        requireRefittingMemory(*judge.sets().calibration, sublayerRankingBytes(m_model));
    }

    Steps run() override {
        co_yield m_meter.tabulate(m_table);
        settleGoal();
        co_yield begin();
        for (auto round = std::max<int>(0, static_cast<int>(m_request.finished.size()) - 1);
             m_judge.canResolve() && m_speedUp < m_goal * (1 - 1e-9); ++round) {
            auto layers = choicesAfter(m_cut, m_model, m_request, m_rules);
            if (!canShrink(layers))
                break;
            if (m_calibration.items().empty())
                co_yield m_calibration.prepare(m_stage);
            co_yield rankSublayers(m_calibration, m_mask, round, m_rules.sharesHeads, m_stage, layers);
            const ShapeChooser chooser(layers, m_table, m_rules.isEven);
            bool goesOn = false;
            co_yield takeStep(chooser, goesOn);
            if (!goesOn)
                break;
        }
    }

    std::string status() const override {
        if (!m_request.aimsAtSpeed())
            return concat(m_cut.heads.size(), " heads");
        return concat(std::fixed, std::setprecision(2), m_speedUp, " times as fast");
    }

    HeadMask result() const override { return m_mask; }

    Steps describe(const HeadMask& mask, PruneUpdate& update) override {
        // The speed that ended the search stands, as weights do not change it.
        update.point->speed = m_speed;
        double speedUp = 0;
        if (!m_speed)
            co_yield m_meter.measure(mask, speedUp, update.point->speed);
        else
            update.point->speed->footprint = footprintOf(m_model, mask, m_speed->length);
        update.timings = timings();
    }

    std::vector<double> timings() const override { return m_meter.log(); }

private:
    RunningCost costAfter(const Cut& cut) const {
        const auto layers = choicesAfter(cut, m_model, m_request, m_rules);
        return ShapeChooser(layers, m_table, m_rules.isEven).currentCost();
    }

    bool canShrink(const std::vector<LayerChoices>& layers) const {
        const ShapeChooser chooser(layers, m_table, m_rules.isEven);
        return !chooser.currentCost().isWithin(chooser.best({}).cost);
    }

    void settleGoal() {
        m_whole = costAfter({});
        const auto layers = choicesAfter({m_request.off}, m_model, m_request, m_rules);
        const auto least = ShapeChooser(layers, m_table, m_rules.isEven).best({}).cost;
        const double limit = std::min(m_whole.own / least.own, m_whole.elsewhere / least.elsewhere);
        m_goal = m_request.speedUp.value_or(limit);
        if (m_goal > limit)
            throw InputError("Without all that may go, this model would be about ", std::fixed, std::setprecision(2),
                             limit, " times as fast. Ask for less, or let more parts go.");
        if (!m_request.aimsAtSpeed())
            m_goal = std::min(limit, m_whole.own / (m_whole.own - plannedCounts(m_request, m_layout).back()));
    }

    Steps begin() {
        if (m_request.finished.empty()) {
            PruneUpdate original{.point = PrunePoint()};
            bool passes = false;
            co_yield m_judge.test(m_mask, *original.point, passes);
            original.timings = timings();
            const std::vector masks(1, m_mask);
            co_yield m_judge.publish(masks, original);
        } else {
            m_mask = m_request.finished.back();
            m_judge.adopt(m_mask);
            m_meter.skipTo(std::ssize(m_request.timings));
            m_cut = m_mask.cut();
            if (m_meter.isTimed())
                m_speedUp = m_request.timings.back();
            else
                co_yield m_meter.speedUpOf(m_cut, m_speedUp);
            learn(m_speedUp, costAfter(m_cut));
        }
        // Refitting would leave heads of zeros in place, to cost time for nothing.
        const auto silent =
            m_rules.cutsHeads && m_request.mayRemove(PrunedPart::Heads) ? silentHeads(m_model) : HeadMask();
        std::ranges::set_difference(silent.offHeads(), m_request.locked, std::inserter(m_cut.heads, m_cut.heads.end()));
        m_cut.heads.insert(m_request.off.begin(), m_request.off.end());
    }

    /// How far the table is off for a shape tells how far it will be for the next.
    void learn(double speedUp, const RunningCost& cost) { m_correction = speedUp * cost.own / m_whole.own; }

    /// The speed-up is to hold in other runtimes too, which spare no tokens in a classifier's last layer.
    RunningCost limitFor(double speedUp) const {
        const double own = m_whole.own * m_correction / speedUp;
        return {own, m_table.pooledLayer ? m_whole.elsewhere * std::min(1.0, m_correction) / speedUp : own};
    }

    /// Layers go whole, so small even steps would never take one. They keep to the way to the goal's best shape.
    ChosenShape shapeFor(const ShapeChooser& chooser, double speedUp) const {
        if (!m_rules.isEven || speedUp >= m_goal || !m_request.speedUp)
            return chooser.best(limitFor(speedUp));
        const auto last = chooser.best(limitFor(m_goal));
        return chooser.best(limitFor(speedUp), &last);
    }

    /// Times shapes before any is refitted, since weights do not change the speed.
    Steps fitShapeToGoal(const ShapeChooser& chooser, Cut& cut) {
        const double aim = m_goal * (m_meter.isTimed() ? timingMargin : 1);
        std::optional<Cut> fastEnough;
        double sumOfCorrections = 0;
        for (int attempt = 0; attempt < mostShapesTimed; ++attempt) {
            const auto shape = chooser.best(limitFor(aim));
            const auto next = chooser.cutOf(shape, m_cut, m_layout);
            if (attempt > 0 && next == cut)
                break;
            cut = next;
            double speedUp = 0;
            co_yield m_meter.speedUpOf(cut, speedUp);
            learn(speedUp, shape.cost);
            // These shapes are alike, so their timings differ mostly by noise, which the latest alone would chase.
            sumOfCorrections += m_correction;
            m_correction = sumOfCorrections / (attempt + 1);
            if (speedUp < std::sqrt(aim * m_goal))
                continue;
            fastEnough = cut;
            if (speedUp <= aim * largestExcess)
                break;
        }
        cut = fastEnough.value_or(cut);
    }

    Steps takeStep(const ShapeChooser& chooser, bool& goesOn) {
        const double from = m_speedUp;
        const double steps = std::ceil(std::log(m_goal / from) / std::log(largestSpeedStep) - 1e-9);
        const double aim = steps > 1 ? from * std::pow(m_goal / from, 1 / steps) : m_goal;
        const auto before = m_cut;
        auto cut = chooser.cutOf(shapeFor(chooser, aim), before, m_layout);
        if (steps <= 1)
            co_yield fitShapeToGoal(chooser, cut);
        if (cut == m_mask.cut())
            co_return;
        co_yield tryCut(cut);
        goesOn = m_hasPassed || (m_request.distil.isWanted() && m_request.speedUp);
        for (int quarter = 1; !goesOn && quarter < quarters; ++quarter) {
            const auto shape = chooser.best(limitFor(from * std::pow(aim / from, 1.0 * quarter / quarters)));
            const auto nearer = chooser.cutOf(shape, before, m_layout);
            if (nearer == cut || nearer == m_judge.current().cut())
                continue;
            m_hasPassed = true;
            co_yield tryCut(nearer);
            if (!m_hasPassed)
                break;
        }
        if (!goesOn) {
            m_mask = m_judge.current();
            m_speed = m_judge.currentSpeed();
        }
    }

    /// It becomes the model to go on from, and if it and all before it have passed, a point of the curve.
    Steps tryCut(const Cut& cut) {
        m_cut = cut;
        auto refitting = m_refitting.refit(cut, m_mask, m_stage);
        co_yield std::move(refitting);
        co_yield m_meter.measure(m_mask, m_speedUp, m_speed);
        learn(m_speedUp, costAfter(cut));
        PruneUpdate update{.point = PrunePoint()};
        if (m_hasPassed)
            co_yield m_judge.test(m_mask, *update.point, m_hasPassed);
        if (!m_hasPassed)
            co_return;
        co_yield describe(m_mask, update);
        const std::vector masks(1, m_mask);
        co_yield m_judge.publish(masks, update);
    }

    PointJudge& m_judge;
    const PruneRequest& m_request;
    const Stage& m_stage;
    const Model& m_model;
    const HeadLayout& m_layout;
    ShapeRules m_rules;
    SpeedMeter m_meter;
    Calibration m_calibration;
    Refitting m_refitting{m_calibration};
    CostTable m_table;
    RunningCost m_whole;
    double m_goal = 1;
    /// A measured speed-up over the table's.
    double m_correction = 1;

    Cut m_cut;
    HeadMask m_mask;
    double m_speedUp = 1;
    std::optional<Speed> m_speed;
    bool m_hasPassed = true;
};

} // namespace

std::unique_ptr<ModelSearch> createShapeSearch(PointJudge& judge, const PruneRequest& request, const Stage& stage,
                                               std::vector<double> timings) {
    return std::make_unique<ShapeSearch>(judge, request, stage, std::move(timings));
}

} // namespace headscope
