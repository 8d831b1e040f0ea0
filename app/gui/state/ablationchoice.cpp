#include "app/gui/state/ablationchoice.h"

#include "engine/probe/referencejob.h"

namespace headscope {

AblationChoice::AblationChoice(Document& document, Runner& runner, Activities& activities)
    : m_document(document), m_runner(runner), m_channel(activities.addChannel(Activities::Work::Requested)) {
    connect(&m_channel, &RequestChannel::runningChanged, this, &AblationChoice::preparingChanged);
}

AblationChoice::Choice AblationChoice::current() const {
    const auto& ablation = m_document.mask().ablation();
    const auto* reference = m_document.study().referenceOf(ablation);
    return reference ? Choice{reference->request, reference->set}
                     : Choice{{.kind = ablation.kind}, m_document.scoredSet()};
}

void AblationChoice::choose(const Choice& choice) {
    m_channel.cancel();
    const auto request = choice.request;
    if (!needsReference(request.kind))
        return m_document.changeAblation({request.kind});
    const auto source = choice.source ? choice.source : m_document.scoredSet();
    // Choosing one again gives the same ablation, whose results are kept.
    for (const auto& known : m_document.study().references)
        if (known.request.kind == request.kind && known.request.examples == request.examples && known.set == source)
            return m_document.changeAblation(known.ablation);

    m_preparing = request.kind;
    m_channel.start<Ablation>(
        "Running the reference set",
        [&](auto listener) {
            return m_runner.session().submit(createReferenceJob, source, request, std::move(listener));
        },
        [this, request, source, name = m_document.nameOf(source).toStdString()](Ablation ablation) {
            ablation.reference = name;
            const bool isOpen = std::ranges::count(m_document.study().sets, source) > 0;
            m_document.addReference({isOpen ? source : nullptr, infoOf(source).request.data.path, request, ablation});
            m_document.changeAblation(ablation);
        });
}

std::optional<AblationKind> AblationChoice::preparing() const {
    return m_channel.isRunning() ? std::optional(m_preparing) : std::nullopt;
}

} // namespace headscope
