#include "engine/api/exportchecks.h"

#include "engine/analyses/prune/curves.h"
#include "engine/export/exporter.h"
#include "engine/export/exportshape.h"
#include "engine/io/stagedfolder.h"
#include "engine/model/runtime/threads.h"
#include "engine/task/workspace.h"

namespace headscope {

namespace {

bool isUsedUp(const WorkspaceHandle& set, const TextSet& used) {
    return overlapOf(set->info(), used).shared == std::ssize(set->info().examples);
}

/// The first set, unless all of it made the model and the other has examples that did not.
WorkspaceHandle setToMeasure(const std::vector<WorkspaceHandle>& sets, const HeadMask& mask, const MaskOrigin& origin) {
    const auto used = origin.usedFor(mask);
    const auto &first = sets.front(), &second = sets.back();
    if (second == first || isUsedUp(second, used) || overlapOf(first->info(), used).isHeldOut())
        return first;
    // Texts that the second set has too were kept out of the first.
    return isUsedUp(first, used + textsOf(second->info())) ? second : first;
}

} // namespace

ExportRequest exportRequestFor(const HeadMask& mask, const MaskOrigin& origin, const WorkspaceHandle& set,
                               const TextSet& reference) {
    const auto used = origin.usedFor(mask);
    return {.mask = mask,
            .origin = origin.description,
            .dataChoseMask = isUsedUp(set, used) || !overlapOf(set->info(), origin.lookedAt + reference).isHeldOut(),
            .leftOut = used,
            .headline = origin.headlineOf(mask)};
}

std::pair<WorkspaceHandle, ExportRequest> exportOf(const Study& study, const NamedMask& named) {
    const auto origin = originAsEdited(named.origin.get(), named.mask, infoOf(study.sets.front()));
    const auto set = setToMeasure(study.sets, named.mask, origin);
    auto request = exportRequestFor(named.mask, origin, set, study.referenceTexts(named.mask.ablation()));
    if (const auto& info = infoOf(set); !info.examples.empty() && info.metricLike(study.metric) == study.metric)
        request.metrics = info.metricsAlongWith(study.metric);
    request.decoding = study.decoding;
    request.speed = timingOf(study, named.mask);
    return {set, request};
}

void requireExportFolder(const fs::path& folder) {
    StagedFolder::requireFree(folder);
}

void requireExportRoom(const WorkspaceHandle& workspace, const ExportRequest& request) {
    requireRoomToExport(*workspace, request);
    releaseWorkerThreads();
}

void requireExportFormat(const WorkspaceHandle& workspace, const ExportRequest& request) {
    requireFormatFits(*workspace, request);
}

ExportFormat fastFormatFor(const WorkspaceHandle& workspace, const HeadMask& mask) {
    const auto& architecture = workspace->model()->architecture;
    const auto shapeIn = [&](ExportFormat format) {
        try {
            const auto shape = exportShapeOf(architecture, mask.cut(), format);
            return std::optional(std::pair(shape.renumberedLayout().heads(), shape.renumberedWidths()));
        } catch (const InputError&) {
            return std::optional<std::pair<std::vector<HeadId>, LayerWidths>>();
        }
    };
    const auto compact = shapeIn(ExportFormat::Compact);
    const bool isCut = !architecture.removedHeads.empty() || !architecture.narrowedLayers.empty();
    if (!compact || (mask.cut() == Cut() && !isCut))
        return ExportFormat::Compatible;
    return compact == shapeIn(ExportFormat::Stock) ? ExportFormat::Stock : ExportFormat::Compact;
}

std::int64_t exportBytes(const WorkspaceHandle& workspace, const ExportRequest& request) {
    const auto bytes = bytesOfExport(*workspace, request);
    releaseWorkerThreads();
    return bytes;
}

} // namespace headscope
