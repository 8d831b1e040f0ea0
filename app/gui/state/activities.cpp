#include "app/gui/state/activities.h"

#include <ranges>

namespace headscope {

Activities::Activities(const Document& document, Notices& notices) : m_document(document), m_notices(notices) {}

RequestChannel& Activities::addChannel(Work work) {
    auto& channel = m_channels.emplace_back();
    watch(channel, work);
    connect(&channel, &RequestChannel::failed, &m_notices, &Notices::report);
    if (work != Work::Exporting)
        connect(&m_document, &Document::leaving, &channel, &RequestChannel::cancel);
    return channel;
}

void Activities::watch(RequestChannel& channel, Work work) {
    connect(&channel, &RequestChannel::progressed, this, [this, running = Running(&channel, work)] {
        if (!running.first->isRunning()) {
            std::erase(m_running, running);
        } else if (std::ranges::count(m_running, running) == 0) {
            m_running.push_back(running);
            m_isHeldBack = false;
            std::ranges::stable_sort(m_running, {},
                                     [](const Running& one) { return std::max(one.second, Work::Requested); });
            if (running.second >= Work::Requested)
                emit m_notices.movedOn();
        }
        emit changed();
    });
}

std::optional<Progress> Activities::shown() const {
    return m_running.empty() ? std::nullopt : m_running.back().first->progress();
}

void Activities::cancelShown() {
    if (m_running.empty())
        return;
    const auto [channel, work] = m_running.back();
    m_isHeldBack = true;
    if (work == Work::Saving || work == Work::Exporting)
        return channel->requestStop();
    for (const auto& other : std::vector(m_running))
        if (other.first == channel || (work == Work::Automatic && other.second == work))
            other.first->cancel();
}

void Activities::resume() {
    if (std::exchange(m_isHeldBack, false))
        emit changed();
}

std::optional<Progress> Activities::requested() const {
    for (const auto& [channel, work] : m_running | std::views::reverse)
        if (work == Work::Requested || work == Work::Exporting)
            return channel->progress();
    return std::nullopt;
}

} // namespace headscope
