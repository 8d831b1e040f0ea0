#include "engine/text/splitters.h"

#include "engine/core/errors.h"
#include "engine/text/bytes.h"
#include "engine/text/trie.h"

namespace headscope {
namespace {

/// The pieces that begin with `prefix`, without it.
Trie trieOf(const Vocabulary& vocabulary, std::string_view prefix = {}) {
    std::vector<Trie::Entry> entries;
    for (const auto& [piece, id] : vocabulary.ids())
        if (piece.starts_with(prefix))
            entries.push_back({std::string_view(piece).substr(prefix.size()), id});
    return Trie(std::move(entries));
}

/// Takes the longest piece again and again.
struct WordPiece {
    void operator()(std::string_view word, TokenIds& ids) const {
        const auto first = ids.size();
        const std::size_t characters = word.size() - std::ranges::count_if(word, continuesCharacter);
        while (!word.empty() && characters <= longestWord) {
            const auto piece = (ids.size() == first ? starts : continuations).longestPrefix(word);
            if (!piece)
                break;
            ids.push_back(piece->value);
            word.remove_prefix(piece->key.size());
        }
        if (!word.empty()) {
            ids.resize(first);
            ids.push_back(unknown);
        }
    }

    Trie starts;
    Trie continuations;
    TokenId unknown = 0;
    std::size_t longestWord = 0;
};

/// Takes the split with the best score. Rounding decides ties: Transformers sums in double, and SentencePiece in float.
template <typename Score>
struct Unigram {
    struct Path {
        Score score = 0;
        std::size_t lastLength = 0; ///< Zero until a path is found.
        TokenId lastId = 0;
    };

    std::vector<Path> bestPaths(std::string_view word) const {
        std::vector<Path> best(word.size() + 1);
        for (std::size_t start = 0, furthest = 0; start < word.size();) {
            // SentencePiece starts its sums anew before they lose too many digits.
            if (const auto offset = best[start].score; std::is_same_v<Score, float> && std::abs(offset) > 1e5F)
                for (auto end = start; end <= furthest; ++end)
                    best[end].score -= offset;
            const auto offer = [&](std::size_t length, TokenId id, Score score) {
                furthest = std::max(furthest, start + length);
                auto& path = best[start + length];
                if (path.lastLength == 0 || best[start].score + score > path.score)
                    path = {best[start].score + score, length, id};
            };
            const auto character = characterAt(word, start);
            bool isKnown = false;
            trie.forEachPrefix(word.substr(start), [&](const Trie::Entry& piece) {
                offer(piece.key.size(), piece.value, scores[piece.value]);
                isKnown = isKnown || piece.key.size() == character.size();
            });
            if (!isKnown && !options.unknown)
                throw InputError("The tokenizer has no piece for '", character,
                                 "', and tokenizer.json names no unk_id. Take the character out of the text.");
            if (!isKnown)
                offer(character.size(), *options.unknown, unknownScore);
            start += character.size();
        }
        return best;
    }

    /// A run of unknown characters is one piece.
    std::vector<Trie::Entry> piecesOf(std::string_view word) const {
        const auto best = bestPaths(word);
        std::vector<Trie::Entry> pieces;
        for (auto end = word.size(); end > 0;) {
            const auto id = best[end].lastId;
            auto start = end - best[end].lastLength;
            while (id == options.unknown && start > 0 && best[start].lastId == id)
                start -= best[start].lastLength;
            pieces.push_back({word.substr(start, end - start), id});
            end = start;
        }
        std::ranges::reverse(pieces);
        return pieces;
    }

    void operator()(std::string_view word, TokenIds& ids) const {
        for (const auto& [text, id] : piecesOf(word)) {
            const auto bytes =
                id == options.unknown && options.fallsBackOnBytes ? fallbackBytes(text, *vocabulary) : TokenIds();
            ids.insert(ids.end(), bytes.begin(), bytes.end());
            if (bytes.empty())
                ids.push_back(id);
        }
    }

    std::shared_ptr<const Vocabulary> vocabulary;
    Trie trie;
    std::vector<Score> scores;
    Score unknownScore = 0;
    UnigramOptions options;
};

template <typename Score>
Unigram<Score> unigramOf(const std::vector<ScoredPiece>& pieces, const UnigramOptions& options) {
    constexpr Score unknownPenalty = 10;
    if (options.unknown.value_or(0) >= std::ssize(pieces))
        throw InputError("The tokenizer's vocabulary ends before its unknown token. Copy its files again.");
    const auto vocabulary = std::make_shared<Vocabulary>();
    std::vector<Score> scores;
    for (const auto& piece : pieces) {
        vocabulary->add(piece.text, std::ssize(scores));
        scores.push_back(static_cast<Score>(piece.score));
    }
    const Score unknownScore = std::ranges::min(scores) - unknownPenalty;
    return {vocabulary, trieOf(*vocabulary), std::move(scores), unknownScore, options};
}

} // namespace

Splitter wordPieceSplitter(Vocabulary vocabulary, const WordPieceOptions& options) {
    const auto shared = std::make_shared<const Vocabulary>(std::move(vocabulary));
    return {shared, shared->count(),
            WordPiece{trieOf(*shared), trieOf(*shared, options.continuation), shared->require(options.unknown),
                      options.longestWord}};
}

Splitter unigramSplitter(const std::vector<ScoredPiece>& pieces, const UnigramOptions& options) {
    auto unigram = unigramOf<double>(pieces, options);
    const auto vocabulary = unigram.vocabulary;
    return {vocabulary, vocabulary->size(), std::move(unigram)};
}

PieceSearch sentencePieceSearch(std::vector<ScoredPiece> pieces) {
    // No text begins with the empty piece, so it can stand for the unknown.
    pieces.emplace_back();
    return [unigram = unigramOf<float>(pieces, {std::ssize(pieces) - 1})](std::string_view text) {
        std::vector<std::string> found;
        std::ranges::transform(unigram.piecesOf(text), std::back_inserter(found),
                               [](const auto& piece) { return std::string(piece.key); });
        return found;
    };
}

TokenIds fallbackBytes(std::string_view text, const Vocabulary& vocabulary) {
    TokenIds ids;
    for (const char byte : text) {
        const auto id = vocabulary.find(bytePiece(byte));
        if (!id)
            return {};
        ids.push_back(*id);
    }
    return ids;
}

} // namespace headscope
