#include "engine/text/vocabulary.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

namespace headscope {

TokenId readTokenId(const Config& id) {
    constexpr TokenId limit = 1 << 24;
    const auto value = id.integer();
    if (value < 0 || value >= limit)
        id.reject(concat("should be a token id from 0 to ", limit - 1));
    return value;
}

Vocabulary Vocabulary::fromObject(const Config& object) {
    const auto pieces = object.keys();
    if (pieces.empty())
        object.reject("should list the pieces and their ids");
    Vocabulary vocabulary;
    vocabulary.m_ids.reserve(pieces.size());
    vocabulary.m_pieces.reserve(pieces.size());
    for (const auto& piece : pieces)
        vocabulary.add(piece, readTokenId(object[piece]));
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
    throw InputError("The tokenizer's vocabulary lacks '", excerpt(piece),
                     "'. Copy the model's tokenizer files again.");
}

std::string Vocabulary::piece(TokenId id) const {
    const auto found = m_pieces.find(id);
    return found == m_pieces.end() ? "" : found->second;
}

} // namespace headscope
