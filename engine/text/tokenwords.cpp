#include "engine/text/tokenwords.h"

#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/text/bytes.h"
#include "engine/text/characters.h"
#include "engine/text/unicode.h"

#include <algorithm>

namespace headscope {
namespace {

/// A token as part of the running text.
struct Part {
    /// With real spaces. It may begin or end inside a character.
    std::string bytes;
    bool isContent = true;
    bool standsAlone = false;
};

/// WordPiece marks the pieces that continue a word; the others mark the space that begins one.
bool marksContinuations(const Tokenizer& tokenizer) {
    const auto pieces = tokenizer.shownPieces(tokenizer.encode("a a").ids, Side::Source);
    return join(pieces, "").find(spaceMark) == std::string::npos;
}

std::string bytesOf(const Tokenizer& tokenizer, TokenId id, const std::string& piece, Side side) {
    if (const auto byte = byteOfPiece(piece))
        return {*byte};
    const bool isSpeltAsItReads = tokenizer.shownPieces({id}, side).front() == piece;
    return isSpeltAsItReads ? replaceAll(piece, spaceMark, " ") : unspellBytes(piece);
}

/// Special tokens are those that decoding drops. Decoding knows only the target's vocabulary.
bool isDropped(const Tokenizer& tokenizer, const std::string& piece, const std::string& bytes) {
    const auto id = tokenizer.vocabulary(Side::Target).find(piece);
    const auto text = decodeUtf8(repairedUtf8(bytes));
    return id && !std::ranges::all_of(text, isPythonSpace) && tokenizer.decode({*id}).empty();
}

std::vector<Part> partsOf(const Tokenizer& tokenizer, const TokenIds& ids, const std::vector<bool>& isContent,
                          Side side) {
    const bool isWordPiece = marksContinuations(tokenizer);
    const auto pieces = tokenizer.pieces(ids, side);
    std::vector<Part> parts(ids.size());
    for (std::size_t index = 0; index < ids.size(); ++index) {
        const auto& piece = pieces[index];
        auto bytes = bytesOf(tokenizer, ids[index], piece, side);
        const bool isMask = ids[index] == tokenizer.maskToken();
        const bool isUnknown = piece == "<unk>" || piece == "[UNK]";
        const bool isSpecial = !isMask && !isUnknown && isDropped(tokenizer, piece, bytes);
        if (isWordPiece)
            bytes = bytes.starts_with("##") && bytes.size() > 2 ? bytes.substr(2) : bytes.insert(0, " ");
        parts[index] = {std::move(bytes), isContent.at(index) && !isSpecial, isSpecial || isMask};
    }
    return parts;
}

bool isLineEnd(char32_t point) {
    return point == '\n' || point == '\r';
}

bool standsApart(char32_t point) {
    return isLineEnd(point) || splitsAsPunctuation(point) || isIdeograph(point);
}

/// Whether the word so far ends where `rest` begins. Spaces belong to the word that follows them.
bool endsBefore(std::string_view word, std::string_view rest) {
    if (word.empty() || rest.empty() || continuesCharacter(rest.front()) ||
        word.find_first_not_of(' ') == std::string_view::npos)
        return false;
    constexpr std::size_t longestCharacter = 4;
    const auto last = decodeUtf8(repairedUtf8(word.substr(word.size() - std::min(word.size(), longestCharacter))));
    const auto next = decodeUtf8(repairedUtf8(rest.substr(0, longestCharacter))).front();
    if (isMark(next))
        return false;
    return isWhiteSpace(last.back()) || isWhiteSpace(next) || standsApart(last.back()) || standsApart(next);
}

std::string shownText(std::string_view bytes) {
    const auto first = bytes.find_first_not_of(' ');
    if (first == std::string_view::npos)
        return bytes.empty() ? std::string() : std::string(spaceMark);
    auto text = repairedUtf8(bytes.substr(first, bytes.find_last_not_of(' ') + 1 - first));
    for (const auto& [space, sign] : {std::pair{"\n", "\u21B5"}, {"\r", "\u240D"}, {"\t", "\u21E5"}})
        text = replaceAll(text, space, sign);
    return text;
}

} // namespace

std::vector<Word> wordsOfTokens(const Tokenizer& tokenizer, const TokenIds& ids, const std::vector<bool>& isContent,
                                Side side) {
    const auto parts = partsOf(tokenizer, ids, isContent, side);
    std::string text;
    for (const auto& part : parts)
        text += part.bytes;

    std::vector<Word> words;
    std::string_view rest = text;
    for (std::size_t index = 0; index < parts.size(); ++index) {
        const auto& part = parts[index];
        if (index == 0 || part.standsAlone || parts[index - 1].standsAlone ||
            part.isContent != words.back().isContent || endsBefore(words.back().text, rest))
            words.push_back({{}, static_cast<int>(index), 0, part.isContent});
        words.back().text += part.bytes;
        ++words.back().tokens;
        rest.remove_prefix(part.bytes.size());
    }
    for (auto& word : words)
        word.text = shownText(word.text);
    return words;
}

} // namespace headscope
