#include "app/gui/state/refitter.h"

#include "engine/analyses/prune/curves.h"

namespace headscope {

Refitter::Refitter(Workbench& workbench, const CalibrationChoice& calibration)
    : m_workbench(workbench), m_calibration(calibration), m_channel(workbench.addChannel()) {
    connect(&m_channel, &RequestChannel::runningChanged, this, &Refitter::refittingChanged);
    for (const auto outdating : {&Workbench::maskChanged, &Workbench::secondSetChanged})
        connect(&workbench, outdating, this, &Refitter::cancel);
}

bool Refitter::canRefit() const {
    return m_workbench.hasData() && m_workbench.mask().count() > 0 && !m_workbench.mask().weights();
}

void Refitter::refit() {
    if (canRefit())
        refit(m_calibration.plan(), currentOrigin(m_workbench), tr("Refit for this mask"));
}

void Refitter::refit(PruningPlan plan, MaskOrigin origin, const QString& description) {
    plan.request.name = "Refitting";
    plan.request.method = PruneMethod::Refit;
    plan.request.off = origin.heads;
    plan.request.share = 0;
    m_heads = static_cast<int>(origin.heads.size());
    m_channel.start<PruneUpdate>(
        plan.request.name,
        [&](auto listener) { return m_workbench.session().prune(plan.calibration, plan.request, std::move(listener)); },
        [this, plan, origin = std::move(origin), description](const PruneUpdate& update) {
            if (!update.point || update.point->mask().offHeads() != origin.heads)
                return;
            auto fitted = origin;
            fitted.fittedOn = update.point->mask().weights() ? textsUsed(plan.data(), update.split) : TextSet();
            // A curve's point keeps its own; that of heads which had other weights no longer holds.
            if (!plan.request.selectionExamples)
                fitted.headline = update.point->headline;
            apply(update.point->evaluation, plan, std::move(fitted), description);
        });
}

std::optional<int> Refitter::refitting() const {
    return m_channel.isRunning() ? std::optional(m_heads) : std::nullopt;
}

void Refitter::apply(const Evaluation& measured, const PruningPlan& plan, MaskOrigin origin,
                     const QString& description) {
    // Even if the mask stays as it is, this is what the user wants now.
    cancel();
    if (measured.mask == m_workbench.mask())
        return;
    if (plan.data().reported() == m_workbench.workspace()) {
        auto known = measured;
        known.leftOut = static_cast<int>(m_workbench.info()->examples.size()) - known.total;
        m_workbench.remember(known);
    }
    m_workbench.pushMask(measured.mask, description,
                         measured.mask.isEmpty() ? nullptr : std::make_shared<MaskOrigin>(std::move(origin)));
}

} // namespace headscope
