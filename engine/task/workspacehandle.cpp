#include "engine/task/workspacehandle.h"

#include "engine/model/footprint.h"
#include "engine/task/bleu.h"
#include "engine/task/chrf.h"
#include "engine/task/pairedruns.h"
#include "engine/task/workspace.h"

namespace headscope {

const WorkspaceInfo& infoOf(const WorkspaceHandle& workspace) {
    return workspace->info();
}

bool haveSameWeights(const WorkspaceHandle& first, const WorkspaceHandle& second) {
    return first->model()->output.weight.isSameAs(second->model()->output.weight);
}

Footprint footprintOf(const WorkspaceHandle& workspace, const HeadMask& mask, int length) {
    return footprintOf(*workspace->model(), mask, length);
}

DataRequest dataRequestOf(const WorkspaceHandle& set) {
    const auto& request = infoOf(set).request;
    return {request.data, request.prefix, request.modelOptions.sourceLanguage, request.modelOptions.targetLanguage};
}

void requireMetric(const WorkspaceHandle& set, Metric metric) {
    try {
        runOptionsFor({metric}, {}, *set);
    } catch (const InputError& error) {
        throw InputError(set->info().request.data.path.string(), ": ", error.what());
    }
}

std::vector<std::string> metricSignatures(const WorkspaceInfo& info) {
    if (!info.task->hasReferences || !info.hasAnswers || info.examples.empty())
        return {};
    const auto references = info.examples.front().references.size();
    return {bleuSignature(references, info.bleuTokenizer), chrfSignature(references)};
}

} // namespace headscope
