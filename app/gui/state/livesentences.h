#pragma once

#include "app/gui/state/runner.h"
#include "engine/analyses/sentences/sentences.h"

namespace headscope {

/// Has the current mask's sentences compared while someone waits for them, and finds them in the study.
class LiveSentences : public QObject {
    Q_OBJECT

public:
    LiveSentences(Document& document, Runner& runner);

    /// These need an open workspace. With all rows that have come in.
    SentenceAnalysis current() const;
    bool isRunning() const;
    /// Until the mask or the search changes.
    void start();

signals:
    /// The rows that there were no longer hold.
    void outdated();
    void changed();

private:
    SentenceAnalysis question() const;
    void follow();

    Document& m_document;
    Runner& m_runner;
    Subject m_subject;
};

} // namespace headscope
