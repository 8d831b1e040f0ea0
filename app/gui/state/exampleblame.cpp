#include "app/gui/state/exampleblame.h"

namespace headscope {

ExampleBlame::ExampleBlame(const Document& document, Focus& focus, Runner& runner, Activities& activities)
    : m_document(document), m_focus(focus), m_runner(runner),
      m_channel(activities.addChannel(Activities::Work::Passing)) {
    for (const auto outdating : {&Document::maskChanged, &Document::decodingChanged})
        connect(&document, outdating, this, &ExampleBlame::forget);
    connect(&focus, &Focus::currentExampleChanged, this, &ExampleBlame::forget);
    connect(&m_channel, &RequestChannel::runningChanged, this, &ExampleBlame::changed);
}

void ExampleBlame::forget() {
    m_result.reset();
    m_channel.cancel();
    emit changed();
}

std::optional<HeadId> ExampleBlame::culprit() const {
    if (!m_result || !m_result->isComplete() || m_result->damage <= 0 || m_result->heads.front().share() <= 0)
        return std::nullopt;
    return m_result->heads.front().head;
}

void ExampleBlame::find() {
    if (const auto head = culprit())
        return m_focus.setCurrentHead(*head);
    if (!canFind() || isRunning())
        return;
    const BlameRequest request{m_document.mask(), m_document.decoding(), m_focus.currentExample()};
    m_channel.start<Blame>(
        "Trying each head on the example",
        [&](auto listener) {
            return m_runner.session().submit(createBlameJob, m_document.workspace(), request, std::move(listener));
        },
        [this](Blame blame) {
            m_result = std::move(blame);
            if (const auto head = culprit())
                m_focus.setCurrentHead(*head);
            emit changed();
        });
}

} // namespace headscope
