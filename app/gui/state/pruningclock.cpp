#include "app/gui/state/pruningclock.h"

#include "engine/analyses/prune/prune.h"
#include "engine/core/wording.h"

namespace headscope {
namespace {

constexpr double leastWorthSaying = 5;

double secondsOn(const QElapsedTimer& clock) {
    return static_cast<double>(clock.elapsed()) / 1000;
}

} // namespace

/// The steps to come take as long as those so far, and distillation as long as it is told to. A search for speed weighs
/// all parts in its first step, which so counts twice, and times several shapes in its last.
std::optional<TimeLeft> timeLeftOf(const PruneRequest& request, int steps, const PointArrivals& arrivals, double now) {
    if (arrivals.empty())
        return std::nullopt;
    const auto [firstCount, firstTime] = *arrivals.begin();
    const auto [count, time] = *arrivals.rbegin();
    const double inHand = now - time, distillation = 60 * request.distil.minutes.value_or(0);
    const int lastCut = steps - (request.distil.isWanted() ? 1 : 0);
    if (count > lastCut)
        return TimeLeft{.seconds = distillation - inHand, .isLeast = false};

    const auto workOf = [&](int first, int last) {
        const double extra = (first == 1 ? 1 : 0) + (last == lastCut ? 0.5 : 0);
        return last - first + 1 + (request.aimsAtSpeed() ? extra : 0);
    };
    // Before any step has ended, all that is known is that each measures as the original was measured.
    const bool hasPace = count > firstCount;
    const double pace = hasPace ? (time - firstTime) / workOf(firstCount, count - 1) : firstCount == 1 ? time : 0;
    const double paceInHand = inHand / workOf(count, count);
    return TimeLeft{.seconds = std::max(pace, paceInHand) * workOf(count, lastCut) - inHand + distillation,
                    .isLeast = !hasPace || paceInHand > pace};
}

PruningClock::PruningClock(const CurveBrowser& curves) : m_curves(curves) {
    connect(&curves, &CurveBrowser::changed, this, &PruningClock::follow);
}

void PruningClock::follow() {
    const auto* curve = m_curves.running();
    if (!curve)
        return;
    if (std::exchange(m_curve, curve->id) != curve->id) {
        m_clock.start();
        m_arrivals.clear();
    }
    if (!curve->points.empty())
        m_arrivals.try_emplace(static_cast<int>(curve->points.size()), secondsOn(m_clock));
}

QString PruningClock::describe() const {
    const auto* curve = m_curves.running();
    if (!curve || curve->id != m_curve)
        return {};
    const auto spell = [](double seconds) { return QString::fromStdString(spellDuration(seconds)); };
    const int step = std::max(1, static_cast<int>(curve->points.size()));
    const int steps = plannedPoints(curve->plan.request, curve->layout());
    const auto spent = spell(secondsOn(m_clock));
    const auto left = timeLeftOf(curve->plan.request, steps, m_arrivals, secondsOn(m_clock));
    const bool isWorthSaying = left && left->seconds >= leastWorthSaying;

    if (step > steps || (step == steps && left && !isWorthSaying))
        return (curve->plan.request.maxDrop ? tr("%1 so far, with at most a few shorter steps to go")
                                            : tr("%1 so far, in its last step"))
            .arg(spent);
    return tr("Step %1 of %2, %3 so far, %4")
        .arg(QString::number(step), QString::number(steps), spent,
             !isWorthSaying
                 ? tr("the time left is not known yet")
                 : (left->isLeast ? tr("probably more than %1 left") : tr("about %1 left")).arg(spell(left->seconds)));
}

} // namespace headscope
