#include "engine/text/vocabulary.h"

#include "engine/core/errors.h"

namespace headscope {

Vocabulary Vocabulary::fromObject(const Config& object) {
    Vocabulary vocabulary;
    for (const auto& piece : object.keys())
        vocabulary.add(piece, object[piece].integer());
    return vocabulary;
}

void Vocabulary::add(const std::string& piece, TokenId id) {
    m_ids[piece] = id;
    m_pieces[id] = piece;
    m_size = std::max(m_size, id + 1);
}

std::optional<TokenId> Vocabulary::find(const std::string& piece) const {
    const auto found = m_ids.find(piece);
    return found == m_ids.end() ? std::nullopt : std::optional(found->second);
}

TokenId Vocabulary::require(const std::string& piece) const {
    if (const auto id = find(piece))
        return *id;
    throw InputError("The tokenizer's vocabulary lacks ", piece, ". Copy the model's tokenizer files again.");
}

std::string Vocabulary::piece(TokenId id) const {
    const auto found = m_pieces.find(id);
    return found == m_pieces.end() ? "" : found->second;
}

} // namespace headscope
