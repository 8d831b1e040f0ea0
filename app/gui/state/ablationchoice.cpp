#include "app/gui/state/ablationchoice.h"

#include "app/gui/state/secondset.h"

namespace headscope {

AblationChoice::AblationChoice(Workbench& workbench) : m_workbench(workbench), m_channel(workbench.addChannel()) {
    connect(&m_channel, &RequestChannel::runningChanged, this, &AblationChoice::preparingChanged);
    connect(&workbench, &Workbench::saving, this, [this](Study& study) {
        for (const auto& [request, source, file, ablation] : m_prepared)
            study.references.push_back({sourceOf(ablation), file, request, ablation});
    });
    connect(&workbench, &Workbench::restored, this, [this](const Study& study) {
        m_prepared.clear();
        for (const auto& [set, file, request, ablation] : study.references)
            m_prepared.push_back({request, set, file, ablation});
    });
}

AblationChoice::Choice AblationChoice::current() const {
    const auto& ablation = m_workbench.mask().ablation();
    const auto prepared = std::ranges::find(m_prepared, ablation, &Prepared::ablation);
    if (prepared == m_prepared.end())
        return {{.kind = ablation.kind}, m_workbench.calibrationWorkspace()};
    return {prepared->request, sourceOf(ablation)};
}

WorkspaceHandle AblationChoice::sourceOf(const Ablation& ablation) const {
    const auto prepared = std::ranges::find(m_prepared, ablation, &Prepared::ablation);
    const auto source = prepared == m_prepared.end() ? nullptr : prepared->source.lock();
    return m_workbench.isOpen(source) ? source : nullptr;
}

std::filesystem::path AblationChoice::fileOf(const Ablation& ablation) const {
    const auto prepared = std::ranges::find(m_prepared, ablation, &Prepared::ablation);
    return prepared == m_prepared.end() ? std::filesystem::path() : prepared->file;
}

void AblationChoice::choose(Choice choice) {
    m_channel.cancel();
    if (!needsReference(choice.request.kind))
        return m_workbench.changeAblation({choice.request.kind});
    if (!choice.source)
        choice.source = m_workbench.calibrationWorkspace();
    const auto known = std::ranges::find_if(m_prepared, [&choice](const Prepared& prepared) {
        return prepared.request.kind == choice.request.kind && prepared.request.examples == choice.request.examples &&
               prepared.source.lock() == choice.source;
    });
    if (known != m_prepared.end())
        return m_workbench.changeAblation(known->ablation);

    m_preparing = choice.request.kind;
    const Prepared wanted{choice.request, choice.source, infoOf(choice.source).request.data.path};
    const auto name = m_workbench.secondSet().nameOf(choice.source).toStdString();
    m_channel.start<Ablation>(
        "Running the reference set",
        [&](auto listener) {
            return m_workbench.session().prepareAblation(choice.source, choice.request, std::move(listener));
        },
        [this, wanted, name](Ablation ablation) {
            ablation.reference = name;
            m_prepared.emplace_back(wanted).ablation = ablation;
            m_workbench.changeAblation(ablation);
        });
}

std::optional<AblationKind> AblationChoice::preparing() const {
    return m_channel.isRunning() ? std::optional(m_preparing) : std::nullopt;
}

} // namespace headscope
