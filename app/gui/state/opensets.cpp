#include "app/gui/state/opensets.h"

#include "app/gui/state/ablationchoice.h"
#include "app/gui/state/paths.h"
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

TextSet referenceTextsOf(const Workbench& workbench, const Ablation& ablation) {
    if (!needsReference(ablation.kind))
        return {};
    const auto& choice = workbench.ablationChoice();
    const auto source = choice.sourceOf(ablation);
    return source ? textsOf(infoOf(source)) : TextSet{.files = {choice.fileOf(ablation)}};
}

Overlap overlapOfSets(const Workbench& workbench, const WorkspaceHandle& set) {
    const auto& other = set == workbench.workspace() ? workbench.secondWorkspace() : workbench.workspace();
    return overlapOf(infoOf(set), other ? textsOf(infoOf(other)) : TextSet());
}

QString whyNotHeldOut(const Workbench& workbench, const WorkspaceHandle& set, const Ablation& ablation) {
    if (!overlapOf(infoOf(set), referenceTextsOf(workbench, ablation)).isHeldOut())
        return QObject::tr("the reference set comes from it");
    const auto overlap = overlapOfSets(workbench, set);
    return overlap.isHeldOut() ? QString()
                               : QObject::tr("%1 of its texts are in both sets").arg(formatCount(overlap.shared));
}

QString describeWorkspace(const WorkspaceInfo& info) {
    QStringList parts{shortModelName(info.request.model), toQString(info.task->name)};
    if (const auto& options = info.request.modelOptions; !options.targetLanguage.empty())
        parts << toQString(options.sourceLanguage + " → " + options.targetLanguage);
    if (!info.examples.empty())
        parts << QObject::tr("%1 (%2)").arg(fromPath(info.request.data.path.filename()),
                                            formatCount(std::ssize(info.examples)));
    if (info.task->decodes && info.bleuTokenizer != BleuTokenizer::Standard)
        parts << QObject::tr("BLEU tokeniser %1").arg(toQString(bleuTokenizerName(info.bleuTokenizer)));
    parts << toQString(info.device).toUpper();
    if (info.precision != Precision::Fp32)
        parts << toQString(precisionName(info.precision));
    return parts.join(" · ");
}

} // namespace headscope
