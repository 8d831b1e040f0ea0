#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace headscope {

/// A language model's two possible answers to a prompt.
struct Contrast {
    std::string right;
    std::string wrong;
    /// The prompt with what decides the answer changed, for activation patching.
    std::optional<std::string> corrupted;
};

/// One turn of a conversation.
struct Message {
    std::string role;
    std::string content;
};

/// One item of a test set, as its file has it.
struct Example {
    std::string text;
    std::optional<std::string> pair;
    std::string label;                   ///< Classification.
    std::vector<std::string> references; ///< Translations, or a conversation's last answer.
    int line = 0;
    std::optional<Contrast> contrast;
    /// Its value in each of WorkspaceInfo::columns.
    std::vector<std::string> cells;
    /// The length of its input, once it is in a workspace.
    int tokens = 0;
    /// From 1 for the later windows of a text that a language model cannot read at once. Each is an example.
    int window = 0;
    /// Its keyOfText(), once it is in a workspace.
    std::uint64_t key = 0;
    /// What may follow the text, and the place of the right one; or the passages to rank for it.
    std::vector<std::string> choices;
    int answer = 0;
    /// What is read before a question: a description as the system's turn, and solved questions.
    std::vector<Message> preamble;
    /// The true number for the text or the pair, or each passage's relevance.
    std::vector<float> scores;
    /// A conversation up to its last answer. The text is the turn before that.
    std::vector<Message> messages;
    /// The text's words, and the tag of each.
    std::vector<std::string> words;
    std::vector<std::string> tags;
};

/// What the file gives as right, for people to read. Several references take a line each.
std::string answerOf(const Example& example);

} // namespace headscope
