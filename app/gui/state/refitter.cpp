#include "app/gui/state/refitter.h"

#include "app/gui/state/calibration.h"
#include "engine/analyses/evaluate/evaluate.h"
#include "engine/analyses/prune/curves.h"
#include "engine/analyses/prune/prunejob.h"

namespace headscope {

Refitter::Refitter(Document& document, Runner& runner, Activities& activities)
    : m_document(document), m_runner(runner), m_channel(activities.addChannel(Activities::Work::Requested)) {
    connect(&m_channel, &RequestChannel::runningChanged, this, &Refitter::refittingChanged);
    for (const auto outdating : {&Document::maskChanged, &Document::secondSetChanged})
        connect(&document, outdating, this, &Refitter::cancel);
}

bool Refitter::canRefit() const {
    return m_document.hasData() && m_document.mask().count() > 0 && !m_document.mask().weights() &&
           m_document.mask().places().empty();
}

void Refitter::refit() {
    const auto& [name, mask, origin] = m_document.currentEdit();
    if (canRefit())
        refit(pruningPlanOf(m_document.study()), originAsEdited(origin.get(), mask, *m_document.info()),
              tr("Refit for this mask"));
}

void Refitter::refit(PruningPlan plan, MaskOrigin origin, const QString& description) {
    plan.request.method = PruneMethod::Refit;
    plan.request.off = origin.heads;
    plan.request.share = 0;
    m_heads = static_cast<int>(origin.heads.size());
    m_channel.start<PruneUpdate>(
        "Refitting",
        [&](auto listener) {
            return m_runner.session().submit(createPruneJob, plan.calibration, plan.request, std::move(listener));
        },
        [this, plan, origin = std::move(origin), description](const PruneUpdate& update) {
            if (!update.point || update.index == 0 || update.point->mask().offHeads() != origin.heads)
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
    if (measured.mask == m_document.mask())
        return;
    if (plan.data().reported() == m_document.workspace())
        m_document.put(ImpactAnalysis::of(m_document.workspace(), measured, plan.request.decoding));
    m_document.pushMask(measured.mask, description,
                        measured.mask.isEmpty() ? nullptr : std::make_shared<MaskOrigin>(std::move(origin)));
}

} // namespace headscope
