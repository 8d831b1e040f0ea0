#pragma once

#include "engine/core/cancellation.h"
#include "engine/core/listener.h"

#include <QObject>
#include <chrono>

namespace headscope {

/// Carries the engine's answers to one kind of request over to the GUI thread, and drops those that a later request
/// has outdated. It must outlive the session.
class RequestChannel : public QObject {
    Q_OBJECT

public:
    /// `submit` hands the listener to the session and returns its cancellation.
    template <typename Result, typename Submit, typename OnResult>
    void start(std::string activity, Submit submit, const OnResult& onResult) {
        cancel();
        auto listener = Listener<Result>{
            [this, request = m_request, onResult](Result result) {
                deliver(request, [this, onResult, shared = std::make_shared<Result>(std::move(result))] {
                    onResult(std::move(*shared));
                });
            },
            progressCallback(), endCallback()};
        m_cancellation = submit(std::move(listener));
        setProgress(Progress{std::move(activity)});
    }

    /// Takes effect here at once, whatever the engine is in the middle of.
    void cancel();
    /// Asks the engine to stop and still delivers its answer, for work whose effect may already be on the disk.
    void requestStop() const { m_cancellation.cancel(); }

    bool isRunning() const { return m_progress.has_value(); }
    /// Whether the latest request ran to its end, neither cancelled nor failed.
    bool hasFinished() const { return m_hasFinished; }
    const std::optional<Progress>& progress() const { return m_progress; }

signals:
    void progressed();
    void runningChanged();
    void failed(const headscope::Ending& ending);

private:
    /// Safe on any thread.
    void deliver(int request, std::function<void()> action);
    ProgressCallback progressCallback();
    std::function<void(const Ending&)> endCallback();
    void setProgress(std::optional<Progress> progress);

    int m_request = 0;
    bool m_hasFinished = false;
    Cancellation m_cancellation;
    std::optional<Progress> m_progress;
};

} // namespace headscope
