#include "app/gui/state/reportwriter.h"

#include "app/gui/state/paths.h"
#include "engine/api/textfiles.h"
#include "widgets/figures/htmlpdf.h"

namespace headscope {

ReportWriter::ReportWriter(const Document& document, const Runner& runner, LiveSentences& sentences, Notices& notices)
    : m_document(document), m_sentences(sentences), m_notices(notices) {
    m_writer.setMaxThreadCount(1);
    connect(&runner, &Runner::changed, this, &ReportWriter::writeWaiting, Qt::QueuedConnection);
    connect(&document, &Document::leaving, this, [this] {
        if (!std::exchange(m_waiting, {}).empty())
            emit m_notices.noted(tr("The report was not written, since another test set was opened meanwhile."));
    });
}

bool ReportWriter::listsSentences() const {
    return m_document.hasData() && (!m_document.mask().isEmpty() || m_document.info()->task->classifies);
}

std::vector<std::string> ReportWriter::sections() const {
    auto headings = reportSectionsOf(m_document.study());
    if (const auto title = SentenceAnalysis::description.title;
        listsSentences() && std::ranges::count(headings, title) == 0)
        headings.emplace(headings.end() - 1, title);
    return headings;
}

void ReportWriter::write(const QString& path, const std::set<std::string>& leftOut) {
    emit m_notices.movedOn();
    m_waiting.emplace_back(path, leftOut);
    if (listsSentences() && !leftOut.contains(std::string(SentenceAnalysis::description.title)))
        m_sentences.start();
    writeWaiting();
}

void ReportWriter::writeWaiting() {
    if (m_sentences.isRunning())
        return;
    for (const auto& waiting : std::exchange(m_waiting, {}))
        m_writer.start([this, path = waiting.first, leftOut = waiting.second, study = m_document.study()] {
            try {
                const bool isPdf = path.endsWith(".pdf", Qt::CaseInsensitive);
                const auto html = reportOf(study, {leftOut, isPdf});
                saveText(toPath(path), isPdf ? pdfOf(QString::fromStdString(html)).toStdString() : html);
                emit m_notices.succeeded(tr("The report is in %1.").arg(path));
            } catch (const std::exception& error) {
                emit m_notices.failed(error.what());
            }
        });
}

} // namespace headscope
