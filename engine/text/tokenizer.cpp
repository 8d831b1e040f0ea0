#include "engine/text/tokenizer.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/text/bytes.h"
#include "engine/text/tokenizerparts.h"

#include <algorithm>
#include <malloc.h>

namespace headscope {
namespace {

/// Transformers' "longest_first": the shorter text stays whole while it takes no more than half the room.
void truncatePair(TokenIds& first, TokenIds& second, std::size_t room, bool fromLeft) {
    const auto keep = [fromLeft](TokenIds& ids, std::size_t count) {
        const auto excess = static_cast<std::ptrdiff_t>(ids.size() - count);
        ids.erase(fromLeft ? ids.begin() : ids.end() - excess, fromLeft ? ids.begin() + excess : ids.end());
    };
    auto& shorter = first.size() > second.size() ? second : first;
    auto& longer = &shorter == &first ? second : first;
    keep(shorter, std::min(shorter.size(), room / 2));
    keep(longer, room - shorter.size());
}

/// Segmenting a word takes some 200 times its size in memory.
void requireNoEndlessWord(std::string_view text) {
    constexpr std::size_t mostBytes = 2 << 20;
    for (std::size_t start = 0; text.size() - start > mostBytes;) {
        const auto space = text.substr(start, mostBytes).find_last_of(" \t\n");
        if (space == std::string_view::npos)
            throw InputError("The text has over ", mostBytes >> 20,
                             " MiB without a space. Split it into shorter texts.");
        start += space + 1;
    }
}

/// Of a very long text, it reads only so much from the end that is kept as gives twice `wanted` tokens. Where that
/// part is cut does not reach those that are kept.
TokenIds enoughTokens(const Pipeline& pipeline, const std::string& text, std::size_t wanted, bool keepsEnd) {
    for (auto bytes = std::max<std::size_t>(1 << 16, 16 * wanted); bytes < text.size(); bytes *= 2) {
        auto cut = keepsEnd ? text.size() - bytes : bytes;
        while (cut < text.size() && continuesCharacter(text[cut]))
            ++cut;
        const auto part = keepsEnd ? text.substr(cut) : text.substr(0, cut);
        requireNoEndlessWord(part);
        if (auto ids = pipeline.encode(part); ids.size() > 2 * wanted)
            return ids;
    }
    requireNoEndlessWord(text);
    return pipeline.encode(text);
}

/// The whole characters of which the bytes from `start` to `end` are part.
std::string charactersAround(std::string_view bytes, std::size_t start, std::size_t end) {
    constexpr int mostContinuations = 3;
    for (int step = 0; step < mostContinuations; ++step) {
        if (start > 0 && continuesCharacter(bytes[start]) && (bytes[start - 1] & 0x80))
            --start;
        if (end < bytes.size() && continuesCharacter(bytes[end]) && (bytes[end - 1] & 0x80))
            ++end;
    }
    return repairedUtf8(bytes.substr(start, end - start));
}

std::string withVisibleSpaces(std::string text) {
    for (const auto& [space, sign] : {std::pair{" ", "\u2581"}, {"\n", "\u21B5"}, {"\r", "\u240D"}, {"\t", "\u21E5"}})
        text = replaceAll(text, space, sign);
    return text;
}

} // namespace

std::shared_ptr<const Tokenizer> Tokenizer::load(const fs::path& folder, const TokenizerOptions& options) {
    auto tokenizer = std::make_shared<Tokenizer>();
    tokenizer->m_parts = std::make_shared<const TokenizerParts>(loadTokenizerParts(folder, options));
    // The parsed JSON of a large tokenizer leaves hundreds of megabytes in the heap, which weights cannot reuse.
    malloc_trim(0);
    return tokenizer;
}

Encoding Tokenizer::encode(const std::string& text, const EncodeOptions& options) const {
    const auto& [pipeline, frame] = m_parts->of(options.side);
    const auto tokensOf = [&, &own = *pipeline](const std::string& whole) {
        return enoughTokens(own, whole, options.maxTokens, m_parts->truncatesLeft);
    };
    auto first = tokensOf(options.prefix + text);
    auto second = options.pair ? tokensOf(*options.pair) : TokenIds();
    const auto& slots = options.pair ? frame.pair : frame.single;

    Encoding encoding;
    const auto frameSize = std::ssize(slots) - (options.pair ? 2 : 1);
    const std::size_t room = std::max<std::ptrdiff_t>(0, options.maxTokens - frameSize);
    encoding.wasTruncated = first.size() + second.size() > room;
    if (encoding.wasTruncated)
        truncatePair(first, second, room, m_parts->truncatesLeft);

    const auto append = [&](const TokenIds& ids, TokenId segment, bool isContent) {
        encoding.ids.insert(encoding.ids.end(), ids.begin(), ids.end());
        encoding.segments.resize(encoding.ids.size(), m_parts->marksSegments ? segment : 0);
        encoding.isContent.resize(encoding.ids.size(), isContent);
    };
    // A token that straddles the end of the prefix counts as content.
    const auto prefix = pipeline->encode(options.prefix);
    const auto prefixEnd = std::ranges::mismatch(first, prefix).in1;
    for (const auto& [id, segment] : slots) {
        if (id == Frame::first) {
            append({first.begin(), prefixEnd}, segment, false);
            append({prefixEnd, first.end()}, segment, true);
        } else if (id == Frame::second) {
            append(second, segment, true);
        } else {
            append({id}, segment, false);
        }
    }
    return encoding;
}

Encoding Tokenizer::encodeBare(const std::string& text) const {
    requireNoEndlessWord(text);
    auto ids = m_parts->source.pipeline->encode(text);
    const auto size = ids.size();
    return {std::move(ids), TokenIds(size), std::vector<bool>(size, true)};
}

Encoding Tokenizer::encodeWords(const std::vector<std::string>& words, int maxTokens,
                                std::vector<std::int64_t>& firstTokens) const {
    const auto& slots = m_parts->source.frame.single;
    const auto opening = std::ranges::find(slots, Frame::first, &Frame::Slot::id) - slots.begin();
    const auto room = std::max<std::int64_t>(0, maxTokens - (std::ssize(slots) - 1));
    TokenIds content;
    firstTokens.clear();
    for (const auto& word : words) {
        const auto ids = encodeBare(word).ids;
        firstTokens.push_back(!ids.empty() && std::ssize(content) < room ? opening + std::ssize(content) : -1);
        content.insert(content.end(), ids.begin(), ids.end());
    }
    Encoding encoding{.wasTruncated = std::ssize(content) > room};
    content.resize(std::min(room, std::ssize(content)));
    for (const auto& slot : slots) {
        for (const auto id : slot.id == Frame::first ? content : TokenIds{slot.id})
            encoding.ids.push_back(id);
        encoding.isContent.resize(encoding.ids.size(), slot.id == Frame::first);
    }
    encoding.segments.resize(encoding.ids.size());
    return encoding;
}

std::string Tokenizer::decode(const TokenIds& ids) const {
    auto text = m_parts->target.pipeline->decode(ids);
    return m_parts->cleansUpSpaces ? cleanUpSpaces(std::move(text)) : text;
}

std::vector<std::string> Tokenizer::pieces(const TokenIds& ids, Side side) const {
    std::vector<std::string> pieces;
    pieces.reserve(ids.size());
    for (const auto id : ids)
        pieces.push_back(m_parts->of(side).pipeline->piece(id));
    return pieces;
}

std::vector<std::string> Tokenizer::shownPieces(const TokenIds& ids, Side side) const {
    std::string bytes;
    std::vector<std::size_t> ends;
    for (const auto id : ids) {
        bytes += m_parts->of(side).pipeline->bytesOf(id);
        ends.push_back(bytes.size());
    }
    std::vector<std::string> pieces;
    std::size_t start = 0;
    for (const auto end : ends) {
        pieces.push_back(start == end ? "" : withVisibleSpaces(charactersAround(bytes, start, end)));
        start = end;
    }
    return pieces;
}

int Tokenizer::maxTokens() const {
    return m_parts->maxTokens;
}

std::optional<TokenId> Tokenizer::maskToken() const {
    return m_parts->maskToken;
}

std::map<std::string, std::string> Tokenizer::specialTokens() const {
    std::map<std::string, std::string> texts;
    for (const auto& [role, token] : m_parts->specials.byRole)
        texts[role] = token.content;
    return texts;
}

std::vector<std::string> Tokenizer::languages() const {
    return m_parts->languages;
}

std::optional<TokenId> Tokenizer::targetLanguageToken() const {
    return m_parts->targetLanguage;
}

const Vocabulary& Tokenizer::vocabulary(Side side) const {
    return m_parts->of(side).pipeline->vocabulary();
}

std::optional<std::string> Tokenizer::adviceOn(const std::string& source) const {
    return m_parts->advise ? m_parts->advise(source) : std::nullopt;
}

} // namespace headscope
