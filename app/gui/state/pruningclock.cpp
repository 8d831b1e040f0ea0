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

/// The steps to come take as long as those so far, and distillation as long as it is told to. A search for speed weighs
/// all parts in its first step, which so counts twice, and times several shapes in its last.
std::optional<double> PruningClock::secondsLeft(const PruningCurve& curve, int steps) const {
    if (m_arrivals.size() < 2)
        return std::nullopt;
    const auto [firstCount, firstTime] = *m_arrivals.begin();
    const auto [count, time] = *m_arrivals.rbegin();
    const auto& distil = curve.plan.request.distil;
    const int cutsLeft = std::max(0, steps - (count - 1) - (distil.isWanted() ? 1 : 0));
    const double cuts = cutsLeft + (cutsLeft > 0 && curve.plan.request.aimsAtSpeed() ? 0.5 : 0);
    const int cutsDone = count - firstCount + (firstCount == 1 && curve.plan.request.aimsAtSpeed() ? 1 : 0);
    return time + cuts * (time - firstTime) / cutsDone + 60 * distil.minutes.value_or(0) - secondsOn(m_clock);
}

/// Before any step has ended. Each measures as the original was measured, and may take twice that again for its cut.
QString PruningClock::describeRange(const PruningCurve& curve, int steps) const {
    if (!m_arrivals.contains(1))
        return tr("the time left is not known yet");
    const auto after = [&](double share) {
        return m_arrivals.at(1) * (1 + share * (steps + 1)) + 60 * curve.plan.request.distil.minutes.value_or(0) -
               secondsOn(m_clock);
    };
    if (after(3) < leastWorthSaying)
        return tr("the time left is known after this step");
    const auto longest = QString::fromStdString(spellDuration(after(3)));
    return after(1) < leastWorthSaying
               ? tr("perhaps up to %1 left").arg(longest)
               : tr("perhaps %1 to %2 left").arg(QString::fromStdString(spellDuration(after(1))), longest);
}

QString PruningClock::describe() const {
    const auto* curve = m_curves.running();
    if (!curve || curve->id != m_curve)
        return {};
    const auto spell = [](double seconds) { return QString::fromStdString(spellDuration(seconds)); };
    const int step = std::max(1, static_cast<int>(curve->points.size()));
    const int steps = plannedPoints(curve->plan.request, curve->layout());
    const auto spent = spell(secondsOn(m_clock));
    const auto left = secondsLeft(*curve, steps);

    if (step > steps || (step == steps && left && *left < leastWorthSaying))
        return (curve->plan.request.maxDrop ? tr("%1 so far, with at most a few shorter steps to go")
                                            : tr("%1 so far, in its last step"))
            .arg(spent);
    return tr("Step %1 of %2, %3 so far, %4")
        .arg(QString::number(step), QString::number(steps), spent,
             left ? tr("about %1 left").arg(spell(std::max(*left, leastWorthSaying))) : describeRange(*curve, steps));
}

} // namespace headscope
