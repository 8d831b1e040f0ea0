#include "app/gui/state/opener.h"

namespace headscope {

Opener::Opener(Document& document, Runner& runner, Activities& activities, Notices& notices)
    : m_document(document), m_runner(runner) {
    for (auto* channel : {&m_opening, &m_openingSecond})
        activities.watch(*channel, Activities::Work::Opening);
    connect(&m_opening, &RequestChannel::failed, &notices, &Notices::report);
    connect(&m_openingSecond, &RequestChannel::failed, this, [this, &notices](const Ending& ending) {
        if (ending.labelOffer)
            emit secondLabelsRefused(QString::fromStdString(ending.message), *ending.labelOffer);
        else
            notices.report(ending);
    });
    connect(&document, &Document::leaving, &m_openingSecond, &RequestChannel::cancel);
    connect(&document, &Document::opened, this, [this] {
        const auto second = m_document.secondSet();
        m_lastSecondRequest = second ? std::optional(dataRequestOf(second)) : std::nullopt;
    });
}

void Opener::open(const OpenRequest& request, const QString& off) {
    m_opening.start<WorkspaceHandle>(
        "Opening " + request.model,
        [&](auto listener) { return m_runner.session().reopen(m_document.workspace(), request, std::move(listener)); },
        [this, off](const WorkspaceHandle& workspace) { leave([this, off, workspace] { begin(workspace, off); }); });
}

void Opener::begin(const WorkspaceHandle& workspace, const QString& off) {
    const auto second = m_document.secondSet();
    m_document.begin(workspace);
    if (!off.isEmpty())
        m_document.setMaskFromText(off, tr("Switch off %1").arg(off));
    if (second && infoOf(second).folder == infoOf(workspace).folder && m_document.hasData())
        addSet(dataRequestOf(second));
}

void Opener::addSet(const DataRequest& request) {
    m_lastSecondRequest = request;
    m_openingSecond.start<WorkspaceHandle>(
        "Opening " + request.data.path.filename().string(),
        [&](auto listener) {
            return m_runner.session().openData(m_document.workspace(), request, std::move(listener));
        },
        [this](const WorkspaceHandle& set) {
            if (!m_document.hasData())
                return m_document.addFirstSet(set);
            m_document.setSecondSet(set);
            emit secondOpened();
        });
}

void Opener::closeSecond() {
    m_openingSecond.cancel();
    m_document.setSecondSet(nullptr);
}

} // namespace headscope
