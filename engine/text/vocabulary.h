#pragma once

#include "engine/io/config.h"

#include <cstdint>
#include <unordered_map>

namespace headscope {

using TokenId = std::int64_t;
using TokenIds = std::vector<TokenId>;

/// An id as a tokenizer's files give it. Throws InputError for one that no model could have.
TokenId readTokenId(const Config& id);

class Vocabulary {
public:
    /// From a JSON object of piece to id.
    static Vocabulary fromObject(const Config& object);

    void add(const std::string& piece, TokenId id);
    std::optional<TokenId> find(const std::string& piece) const;
    /// Throws InputError if the piece is missing.
    TokenId require(const std::string& piece) const;
    /// Empty for an id without a piece: models often have spare rows.
    std::string piece(TokenId id) const;
    /// One more than the highest id.
    TokenId size() const { return m_size; }
    /// Of different pieces.
    TokenId count() const { return std::ssize(m_ids); }
    const std::unordered_map<std::string, TokenId>& ids() const { return m_ids; }

private:
    std::unordered_map<std::string, TokenId> m_ids;
    std::unordered_map<TokenId, std::string> m_pieces;
    TokenId m_size = 0;
};

} // namespace headscope
