#pragma once

#include "engine/task/chatformat.h"

namespace headscope {

/// Scores each of the assistant's turns as if it were the last, through its first end token.
class ConversationEncoder {
public:
    ConversationEncoder(const InputEncoder& encoder, const ChatFormat& chat, const WorkspaceInfo& info);

    EncodedRow encode(const Example& example) const;

private:
    /// Of the last of the messages. Nothing if its tokens cannot be told from the others'.
    std::optional<OtherSentence> turnOf(std::span<const Message> messages) const;

    const InputEncoder& m_encoder;
    const ChatFormat& m_chat;
    std::string_view m_joint;
    bool m_scoresAll;
    TokenIds m_ends;
};

} // namespace headscope
