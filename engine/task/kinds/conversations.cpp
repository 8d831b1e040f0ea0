#include "engine/task/kinds/conversations.h"

#include "engine/core/hashing.h"
#include "engine/model/search/generationconfig.h"

#include <algorithm>

namespace headscope {
namespace {

/// A prompt may end otherwise than the turn begins, as where it opens a block for thinking.
constexpr std::int64_t mostTokensApart = 8;

void scoreFrom(OtherSentence& sentence, std::int64_t first, std::int64_t end) {
    for (auto position = std::max<std::int64_t>(1, first); position < end; ++position) {
        sentence.target.push_back(sentence.source->ids[position]);
        sentence.positions.push_back(position - 1);
    }
}

} // namespace

ConversationEncoder::ConversationEncoder(const InputEncoder& encoder, const ChatFormat& chat, const WorkspaceInfo& info)
    : m_encoder(encoder), m_chat(chat), m_joint(info.task->joint),
      m_scoresAll(info.request.data.task == DataTask::Text),
      m_ends(readContinuationConfig(encoder.checkpoint(), encoder.architecture().decoder.vocabularySize).ends) {}

std::optional<OtherSentence> ConversationEncoder::turnOf(std::span<const Message> messages) const {
    OtherSentence turn{m_chat.encode(messages, false, m_joint)};
    auto& source = *turn.source;
    if (m_scoresAll) {
        scoreFrom(turn, std::ranges::find(source.isContent, true) - source.isContent.begin(), source.size());
        return turn;
    }
    const auto before = m_chat.encode(messages.first(messages.size() - 1), true, m_joint).ids;
    const auto [start, apart] = std::ranges::mismatch(source.ids, before);
    if (before.end() - apart > mostTokensApart)
        return std::nullopt;
    const auto stop = std::find_first_of(start, source.ids.end(), m_ends.begin(), m_ends.end());
    const auto end = std::min<std::int64_t>(stop - source.ids.begin() + 1, source.size());
    scoreFrom(turn, start - source.ids.begin(), end);
    source.ids.resize(end);
    source.segments.resize(end);
    source.isContent.resize(end);
    return turn;
}

EncodedRow ConversationEncoder::encode(const Example& example) const {
    const std::span messages(example.messages);
    std::vector<OtherSentence> turns;
    for (auto count = messages.size(); count > 1 && (turns.empty() || !m_scoresAll); --count) {
        if (messages[count - 1].role != "assistant")
            continue;
        auto turn = turnOf(messages.first(count));
        if (!turn)
            return {
                std::nullopt,
                {"Rows left out because the chat template writes the earlier turns otherwise once the answer follows"}};
        // Turns share a pass where one's tokens begin the other's, and fit.
        const auto& ids = turn->source->ids;
        auto* later = turns.empty() ? nullptr : &turns.back();
        if (later && later->source->size() <= m_encoder.maxTokens() &&
            std::ranges::mismatch(ids, later->source->ids).in1 == ids.end()) {
            later->target.insert(later->target.begin(), turn->target.begin(), turn->target.end());
            later->positions.insert(later->positions.begin(), turn->positions.begin(), turn->positions.end());
        } else {
            turns.push_back(std::move(*turn));
        }
    }
    for (auto& turn : turns)
        m_encoder.keepEnd(*turn.source, turn.target, turn.positions);
    auto& last = turns.front();
    EncodedExample encoded{.source = std::move(*last.source),
                           .target = std::move(last.target),
                           .positions = std::move(last.positions),
                           .others = {turns.begin() + 1, turns.end()},
                           .prompt = m_chat.encode(messages.first(messages.size() - 1), true, m_joint)};
    TokenIds none;
    m_encoder.keepEnd(encoded.prompt, none, none);
    encoded.source.key = encoded.prompt.key = hashOf(encoded.prompt.ids);
    EncodedRow row{std::move(encoded)};
    if (m_chat.system() && messages.front().role == "system")
        row.remarks.emplace("Conversations that keep their own system message in place of --system");
    return row;
}

} // namespace headscope
