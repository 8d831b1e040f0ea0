#include "app/gui/maskorigin.h"

namespace headscope {
namespace {

bool wasChosenOn(const MaskOrigin& origin, const WorkspaceHandle& set) {
    return std::ranges::any_of(origin.chosenOn, [&set](const auto& file) { return isSameFile(file, set); });
}

} // namespace

bool isSameFile(const std::filesystem::path& file, const WorkspaceHandle& set) {
    const auto& own = infoOf(set).request.data.path;
    std::error_code missing;
    return !file.empty() && (file == own || std::filesystem::equivalent(file, own, missing));
}

bool isFittedOn(const Workbench::HistoryEntry& edit, const WorkspaceHandle& set) {
    return edit.mask.weights() && edit.origin && isSameFile(edit.origin->fittedOn, set);
}

bool isChosenOn(const Workbench::HistoryEntry& edit, const WorkspaceHandle& set) {
    return edit.origin && wasChosenOn(*edit.origin, set);
}

QString calibrationCaveat(const Workbench::HistoryEntry& edit, const WorkspaceHandle& set) {
    if (isFittedOn(edit, set))
        return QObject::tr("Includes examples that fitted the weights");
    if (edit.origin && isSameFile(edit.origin->calibratedOn, set))
        return QObject::tr("Includes examples that chose the heads");
    return {};
}

std::string weightsName(const HeadMask& mask) {
    return mask.weights() ? mask.weights()->description : "original";
}

std::shared_ptr<const MaskOrigin> originAfterHandEdit(const Workbench& workbench) {
    const auto& before = workbench.currentEdit().origin;
    if (!workbench.hasData() || (before && wasChosenOn(*before, workbench.workspace())))
        return before;
    auto origin = std::make_shared<MaskOrigin>(before ? *before : MaskOrigin());
    origin->chosenOn.push_back(workbench.info()->request.data.path);
    return origin;
}

MaskOrigin currentOrigin(const Workbench& workbench) {
    const auto& edit = workbench.currentEdit();
    auto origin = edit.origin ? *edit.origin : MaskOrigin();
    if (origin.heads == edit.mask.offHeads())
        return origin;
    const std::string chosen = "The heads were chosen by hand.";
    const std::string edited = " The mask was then edited by hand.";
    if (origin.description.empty())
        origin.description = chosen;
    else if (origin.description != chosen && !origin.description.ends_with(edited))
        origin.description += edited;
    origin.heads = edit.mask.offHeads();
    origin.chosenOn.push_back(workbench.info()->request.data.path);
    return origin;
}

ExportRequest exportRequestOf(const Workbench& workbench) {
    const auto origin = currentOrigin(workbench);
    const auto& data = workbench.workspace();
    return {.mask = workbench.mask(),
            .origin = origin.description,
            .dataChoseMask = wasChosenOn(origin, data) || isFittedOn(workbench.currentEdit(), data),
            .metrics = workbench.hasData() ? infoOf(data).metricsAlongWith(workbench.metric()) : std::vector<Metric>(),
            .decoding = workbench.decoding()};
}

} // namespace headscope
