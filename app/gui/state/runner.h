#pragma once

#include "app/gui/state/activities.h"
#include "engine/api/session.h"

namespace headscope {

/// Runs analyses on the engine, and puts what they publish into the document.
class Runner : public QObject {
    Q_OBJECT

public:
    using Questions = std::list<std::shared_ptr<Analysis>>;

    /// `threads` is as in SessionOptions.
    Runner(Document& document, Activities& activities, Notices& notices, int threads);

    Session& session() { return *m_session; }
    /// Stops the engine's threads, which must be before anything that they call is destroyed.
    void shutDown() { m_session.reset(); }

    // What the user asks for.
    /// It waits for those of its kind, or for all that run trials, and goes on from what the study then has. If one
    /// fails or is cancelled from the status bar, those that wait go too.
    void ask(const Analysis& question);
    /// The first is running.
    const Questions& queueOf(const AnalysisKind& kind) const;
    bool isAsked(const Analysis& question) const;
    void stop(const Analysis& question);
    void stopAll(const AnalysisKind& kind);
    std::optional<Progress> progressOf(const AnalysisKind& kind) const;

    // What runs unasked. A slot has one question at a time.
    /// Runs it, unless the study has the whole answer or the slot is at it. With `forgetsEarlier`, a new question
    /// first has the slot forget().
    void keepUp(const std::string& slot, const Analysis& question, bool forgetsEarlier = false);
    bool isRunning(const std::string& slot) const;
    void cancel(const std::string& slot);
    /// Cancels it, and drops its result.
    void forget(const std::string& slot);
    /// Makes the slots' present results outlast forget(), as those that a file has must.
    void keepResults();

signals:
    /// An analysis of this kind has been asked for, has begun or has ended.
    void changed(const headscope::AnalysisKind* kind);

private:
    struct Lane {
        RequestChannel* channel = nullptr;
        bool isRequested = false;
        Questions queue;
        /// Of a slot: the last question, and what it made of that.
        std::shared_ptr<const Analysis> question;
        std::weak_ptr<const Analysis> result;
    };

    Lane& laneCalled(const std::string& name, Activities::Work work);
    void runFirst(Lane& lane);
    void onEnded(Lane& lane);
    void stopWhere(Lane& lane, const Document::ResultTest& isUnwanted);

    Document& m_document;
    Activities& m_activities;
    Notices& m_notices;
    std::map<std::string, Lane> m_lanes;
    std::optional<Session> m_session;
};

} // namespace headscope
