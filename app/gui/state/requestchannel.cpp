#include "app/gui/state/requestchannel.h"

namespace headscope {

void RequestChannel::cancel() {
    ++m_request;
    m_hasFinished = false;
    m_cancellation.cancel();
    setProgress(std::nullopt);
}

void RequestChannel::deliver(int request, std::function<void()> action) {
    auto ifStillWanted = [this, request, action = std::move(action)] {
        if (request == m_request)
            action();
    };
    QMetaObject::invokeMethod(this, std::move(ifStillWanted), Qt::QueuedConnection);
}

ProgressCallback RequestChannel::progressCallback() {
    using Clock = std::chrono::steady_clock;
    // A download reports thousands of times a second.
    return [this, request = m_request, last = Clock::time_point(),
            activity = std::string()](const Progress& progress) mutable {
        if (progress.activity == activity && Clock::now() - last < std::chrono::milliseconds(80))
            return;
        last = Clock::now();
        activity = progress.activity;
        deliver(request, [this, progress] { setProgress(progress); });
    };
}

std::function<void(const Ending&)> RequestChannel::endCallback() {
    return [this, request = m_request](const Ending& ending) {
        deliver(request, [this, ending] {
            m_hasFinished = ending.status == Ending::Status::Done;
            setProgress(std::nullopt);
            if (ending.status == Ending::Status::BadInput || ending.status == Ending::Status::Failed)
                emit failed(ending);
        });
    };
}

void RequestChannel::setProgress(std::optional<Progress> progress) {
    const bool wasRunning = isRunning();
    m_progress = std::move(progress);
    emit progressed();
    if (wasRunning != isRunning())
        emit runningChanged();
}

} // namespace headscope
