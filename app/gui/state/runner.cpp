#include "app/gui/state/runner.h"

#include "engine/core/errors.h"
#include "engine/study/context.h"

namespace headscope {
namespace {

std::string laneNameOf(const AnalysisKind& kind) {
    return kind.needs.trials ? "trials" : std::string(kind.title);
}

bool asksTheSame(const Analysis& first, const Analysis& second) {
    return &first.kind() == &second.kind() && first.answers(second);
}

} // namespace

Runner::Runner(Document& document, Activities& activities, Notices& notices, int threads)
    : m_document(document), m_activities(activities), m_notices(notices),
      m_session(std::in_place, SessionOptions{.threads = threads}) {
    connect(&document, &Document::leaving, this, [this] {
        for (auto& [name, lane] : m_lanes)
            lane.question = nullptr;
    });
    connect(&document, &Document::secondSetChanged, this, [this] {
        const auto isClosed = [this](const Analysis& question) { return !m_document.study().hasSetsOf(question); };
        for (auto& [name, lane] : m_lanes)
            stopWhere(lane, isClosed);
    });
}

Runner::Lane& Runner::laneCalled(const std::string& name, Activities::Work work) {
    auto& lane = m_lanes[name];
    if (!lane.channel) {
        lane = {&m_activities.addChannel(work), work == Activities::Work::Requested};
        connect(lane.channel, &RequestChannel::runningChanged, this, [this, &lane] { onEnded(lane); });
    }
    return lane;
}

void Runner::runFirst(Lane& lane) {
    if (lane.queue.empty() || lane.channel->isRunning())
        return;
    auto& question = *lane.queue.front();
    question.resume(m_document.study());
    lane.channel->start<std::shared_ptr<Analysis>>(
        std::string(question.kind().title),
        [&](auto listener) { return m_session->run(question, {}, std::move(listener)); },
        [this, &lane](const std::shared_ptr<Analysis>& result) {
            lane.result = result;
            m_document.put(result);
            if (lane.isRequested)
                emit m_document.worked();
        });
}

void Runner::onEnded(Lane& lane) {
    if (lane.channel->isRunning())
        return;
    const auto& kind = lane.queue.front()->kind();
    lane.queue.pop_front();
    if (!lane.channel->hasFinished())
        lane.queue.clear();
    if (const auto last = lane.result.lock(); last && last->extent().done == 0 && !last->isWorthKeeping())
        m_document.drop([&last](const Analysis& result) { return &result == last.get(); });
    runFirst(lane);
    emit changed(&kind);
}

void Runner::stopWhere(Lane& lane, const Document::ResultTest& isUnwanted) {
    const auto goes = [&isUnwanted](const auto& question) { return isUnwanted(*question); };
    const auto first = std::ranges::find_if(lane.queue, goes);
    if (first == lane.queue.end())
        return;
    const auto& kind = (*first)->kind();
    auto staying = lane.queue;
    staying.remove_if(goes);
    if (first == lane.queue.begin())
        lane.channel->cancel();
    lane.queue = std::move(staying);
    runFirst(lane);
    emit changed(&kind);
}

void Runner::ask(const Analysis& question) {
    auto prepared = question.clone();
    try {
        prepared->prepare();
    } catch (const InputError& error) {
        emit m_notices.failed(error.what());
        return;
    }
    if (isAsked(*prepared))
        return;
    auto& lane = laneCalled(laneNameOf(question.kind()), Activities::Work::Requested);
    lane.queue.push_back(std::move(prepared));
    runFirst(lane);
    emit changed(&question.kind());
}

const Runner::Questions& Runner::queueOf(const AnalysisKind& kind) const {
    static const Questions none;
    const auto lane = m_lanes.find(laneNameOf(kind));
    return lane == m_lanes.end() ? none : lane->second.queue;
}

bool Runner::isAsked(const Analysis& question) const {
    return std::ranges::any_of(queueOf(question.kind()),
                               [&](const auto& asked) { return asksTheSame(*asked, question); });
}

void Runner::stop(const Analysis& question) {
    if (isAsked(question))
        stopWhere(m_lanes.at(laneNameOf(question.kind())),
                  [&](const Analysis& asked) { return asksTheSame(asked, question); });
}

void Runner::stopAll(const AnalysisKind& kind) {
    cancel(laneNameOf(kind));
}

std::optional<Progress> Runner::progressOf(const AnalysisKind& kind) const {
    return queueOf(kind).empty() ? std::nullopt : m_lanes.at(laneNameOf(kind)).channel->progress();
}

void Runner::keepUp(const std::string& slot, const Analysis& question, bool forgetsEarlier) {
    auto& lane = laneCalled(slot, Activities::Work::Automatic);
    const bool isSame = lane.question && lane.question->answers(question);
    if (isSame && isRunning(slot))
        return;
    forgetsEarlier && !isSame ? forget(slot) : cancel(slot);
    lane.question = question.clone();
    if (const auto* known = m_document.study().answerTo(question); known && known->isComplete())
        return;
    lane.queue = {question.clone()};
    lane.queue.front()->prepare();
    runFirst(lane);
    emit changed(&question.kind());
}

bool Runner::isRunning(const std::string& slot) const {
    return m_lanes.contains(slot) && !m_lanes.at(slot).queue.empty();
}

void Runner::cancel(const std::string& slot) {
    if (isRunning(slot))
        m_lanes.at(slot).channel->cancel();
}

void Runner::forget(const std::string& slot) {
    cancel(slot);
    if (const auto last = m_lanes.contains(slot) ? m_lanes.at(slot).result.lock() : nullptr)
        m_document.drop([&last](const Analysis& result) { return &result == last.get(); });
}

void Runner::keepResults() {
    for (auto& [name, lane] : m_lanes)
        lane.result.reset();
}

} // namespace headscope
