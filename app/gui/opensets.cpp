#include "app/gui/opensets.h"

#include "app/gui/ablationchoice.h"
#include "app/gui/paths.h"

namespace headscope {

QStringList inputsOf(const Workbench& workbench) {
    QStringList inputs;
    for (const auto& set : {workbench.workspace(), workbench.secondWorkspace()}) {
        if (!set)
            continue;
        const auto& info = infoOf(set);
        inputs << fromPath(info.request.data.path);
        for (const auto* files : {&info.files, &info.request.data.references})
            for (const auto& file : *files)
                inputs << fromPath(file);
    }
    return inputs;
}

QString whyNotHeldOut(const Workbench& workbench, const WorkspaceHandle& set, const Ablation& ablation) {
    const auto isItsFile = [&set](const std::filesystem::path& file) {
        std::error_code missing;
        return std::filesystem::equivalent(file, infoOf(set).request.data.path, missing);
    };
    if (isItsFile(workbench.ablationChoice().fileOf(ablation)))
        return QObject::tr("the reference set comes from it");
    const auto& other = set == workbench.workspace() ? workbench.secondWorkspace() : workbench.workspace();
    return other && isItsFile(infoOf(other).request.data.path) ? QObject::tr("both sets are one file") : QString();
}

} // namespace headscope
