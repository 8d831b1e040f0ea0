#include "app/gui/opensets.h"

#include "app/gui/ablationchoice.h"
#include "app/gui/paths.h"
#include "widgets/look.h"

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

QString describeWorkspace(const WorkspaceInfo& info) {
    QStringList parts{shortModelName(info.request.model), toQString(taskName(info.task))};
    if (const auto& options = info.request.modelOptions; !options.targetLanguage.empty())
        parts << toQString(options.sourceLanguage + " → " + options.targetLanguage);
    if (!info.examples.empty())
        parts << QObject::tr("%1 (%2)").arg(fromPath(info.request.data.path.filename()),
                                            formatCount(std::ssize(info.examples)));
    if (info.task == Task::Translation && info.request.bleuTokenizer != BleuTokenizer::Standard)
        parts << QObject::tr("BLEU tokeniser %1").arg(toQString(bleuTokenizerName(info.request.bleuTokenizer)));
    parts << toQString(info.device).toUpper();
    if (info.request.precision != Precision::Fp32)
        parts << toQString(precisionName(info.request.precision));
    return parts.join(" · ");
}

} // namespace headscope
