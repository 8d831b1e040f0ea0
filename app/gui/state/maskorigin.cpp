#include "app/gui/state/maskorigin.h"

#include "app/gui/state/opensets.h"
#include "app/gui/state/pruning.h"
#include "engine/api/exportchecks.h"
#include "widgets/look.h"

namespace headscope {
namespace {

bool drawsOn(const TextSet& texts, const WorkspaceHandle& set) {
    return !overlapOf(infoOf(set), texts).isHeldOut();
}

} // namespace

bool isFittedOn(const Workbench::HistoryEntry& edit, const WorkspaceHandle& set) {
    return edit.mask.weights() && edit.origin && drawsOn(edit.origin->fittedOn, set);
}

bool isChosenOn(const Workbench::HistoryEntry& edit, const WorkspaceHandle& set) {
    return edit.origin && drawsOn(edit.origin->lookedAt + edit.origin->calibratedOn, set);
}

QString calibrationCaveat(const Workbench::HistoryEntry& edit, const WorkspaceHandle& set) {
    if (isFittedOn(edit, set))
        return QObject::tr("Includes examples that fitted the weights");
    if (edit.origin && drawsOn(edit.origin->calibratedOn, set))
        return QObject::tr("Includes examples that chose the heads");
    return {};
}

QString impactCaveat(const Workbench::HistoryEntry& edit, const WorkspaceHandle& set) {
    const int leftOut = overlapOf(infoOf(set), edit.usedTexts()).leftOut();
    if (leftOut == 0)
        return calibrationCaveat(edit, set);
    return QObject::tr("Leaves out the %1 examples that made this model").arg(formatCount(leftOut));
}

std::string weightsName(const HeadMask& mask) {
    return mask.weights() ? mask.weights()->description : "original";
}

std::shared_ptr<const MaskOrigin> originAfterHandEdit(const Workbench& workbench) {
    const auto& before = workbench.currentEdit().origin;
    const auto& info = *workbench.info();
    if (!workbench.hasData() || (before && overlapOf(info, before->lookedAt).shared == std::ssize(info.examples)))
        return before;
    auto origin = std::make_shared<MaskOrigin>(before ? *before : MaskOrigin());
    origin->lookedAt = origin->lookedAt + textsOf(info);
    return origin;
}

MaskOrigin currentOrigin(const Workbench& workbench) {
    return originAsEdited(workbench.currentEdit().origin.get(), workbench.mask(), *workbench.info());
}

WorkspaceHandle exportSetOf(const Workbench& workbench) {
    return setToMeasure({workbench.workspace(), workbench.secondWorkspace()}, workbench.mask(),
                        currentOrigin(workbench));
}

ExportRequest exportRequestOf(const Workbench& workbench) {
    const auto& mask = workbench.mask();
    const auto set = exportSetOf(workbench);
    const auto& info = infoOf(set);
    auto request = exportRequestFor(mask, currentOrigin(workbench), set, referenceTextsOf(workbench, mask.ablation()));
    if (!info.examples.empty() && std::ranges::count(info.availableMetrics(), workbench.metric()) > 0)
        request.metrics = info.metricsAlongWith(workbench.metric());
    request.decoding = workbench.decoding();
    request.speed = workbench.pruning().latencies.speedOf(mask);
    return request;
}

} // namespace headscope
