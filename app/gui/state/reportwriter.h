#pragma once

#include "app/gui/state/livesentences.h"
#include "engine/report/report.h"

#include <QThreadPool>

namespace headscope {

/// Writes reports on another thread, once the sentences have been compared. It finishes before it is destroyed.
class ReportWriter : public QObject {
    Q_OBJECT

public:
    ReportWriter(const Document& document, const Runner& runner, LiveSentences& sentences, Notices& notices);

    /// Those that a report would have, the sentences included.
    std::vector<std::string> sections() const;
    /// As PDF if the path ends so, and otherwise as HTML.
    void write(const QString& path, const std::set<std::string>& leftOut = {});

private:
    bool listsSentences() const;
    void writeWaiting();

    const Document& m_document;
    LiveSentences& m_sentences;
    Notices& m_notices;
    std::vector<std::pair<QString, std::set<std::string>>> m_waiting;
    QThreadPool m_writer;
};

} // namespace headscope
