#include "app/gui/state/exports.h"

#include "app/gui/state/paths.h"

#include <QClipboard>
#include <QGuiApplication>

namespace headscope {

Exports::Exports(const Document& document, Runner& runner, Activities& activities, Notices& notices)
    : m_document(document), m_runner(runner), m_notices(notices),
      m_channel(activities.addChannel(Activities::Work::Exporting)) {
    connect(&m_channel, &RequestChannel::runningChanged, this, &Exports::changed);
    connect(&document, &Document::leaving, this, [this] { m_last.reset(); });
}

void Exports::start(const WorkspaceHandle& set, const ExportRequest& request) {
    if (isRunning())
        return emit m_notices.failed(tr("An export is still running. Wait for it, or cancel it."));
    m_last.reset();
    m_heads = request.mask.withOriginalWeights();
    m_weights = request.mask.weights() ? request.mask.weights()->overrides : nullptr;
    m_channel.start<ExportReport>(
        "Exporting",
        [&](auto listener) { return m_runner.session().exportCheckpoint(set, request, std::move(listener)); },
        [this, source = std::weak_ptr(set)](const ExportReport& report) {
            // Another model may have been opened meanwhile.
            if (std::ranges::count(m_document.study().sets, source.lock()) > 0)
                m_last = ExportReport{.folder = report.folder, .loadingCode = report.loadingCode};
            emit finished(report);
        });
}

bool Exports::hasCurrentMask() const {
    const auto& mask = m_document.mask();
    return m_last && mask.withOriginalWeights() == m_heads &&
           (mask.weights() ? mask.weights()->overrides : nullptr) == m_weights.lock();
}

void Exports::copyLoadingCode() const {
    if (!m_last)
        return;
    QGuiApplication::clipboard()->setText(QString::fromStdString(m_last->loadingCode));
    emit m_notices.succeeded(tr("The code that loads %1 is on the clipboard.").arg(fromPath(m_last->folder)));
}

} // namespace headscope
