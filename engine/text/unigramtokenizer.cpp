#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/io/utf8.h"
#include "engine/text/addedtokens.h"
#include "engine/text/sentencepiece.h"
#include "engine/text/tokenizers.h"
#include "engine/text/unicode.h"

#include <algorithm>

namespace headscope {
namespace {

constexpr double unknownPenalty = 10;

std::string characterMapOf(const Config& normaliser) {
    for (const auto& stage : normaliser["normalizers"].items())
        if (auto map = characterMapOf(stage); !map.empty())
            return map;
    return normaliser["precompiled_charsmap"].text("");
}

/// T5's tokenizer. SentencePiece normalises, but the search for the best split is done here: SentencePiece sums
/// scores in single precision over the whole line, and so breaks ties differently from Transformers.
class UnigramTokenizer : public Tokenizer {
public:
    explicit UnigramTokenizer(const TokenizerFiles& files) {
        if (files.definition) {
            m_normaliser = sentencePieceNormaliser(characterMapOf(files.definition["normalizer"]));
            for (const auto& entry : files.definition["model"]["vocab"].items()) {
                const auto pieceAndScore = entry.items();
                if (pieceAndScore.size() != 2)
                    entry.reject("should be a piece and its score");
                addPiece(pieceAndScore[0].text(), pieceAndScore[1].number());
            }
        } else {
            m_normaliser = loadSentencePiece(files.folder / "spiece.model");
            for (int id = 0; id < m_normaliser->GetPieceSize(); ++id)
                addPiece(m_normaliser->IdToPiece(id), m_normaliser->GetScore(id));
        }
        const auto unknown = files.specialToken("unk_token", "<unk>");
        const auto closing = files.specialToken("eos_token", "</s>");
        std::vector specials{unknown, closing, files.specialToken("pad_token", "<pad>")};
        for (auto sentinel = files.settings["extra_ids"].integer(100) - 1; sentinel >= 0; --sentinel) {
            specials.push_back(concat("<extra_id_", sentinel, '>'));
            if (!m_vocabulary.find(specials.back()))
                addPiece(specials.back(), 0);
        }
        m_added = AddedTokens(files, specials, m_vocabulary);
        m_unknown = m_vocabulary.require(unknown);
        m_closing = m_vocabulary.require(closing);
    }

    const Vocabulary& vocabulary(Side) const override { return m_vocabulary; }

private:
    void addPiece(const std::string& piece, double score) {
        m_vocabulary.add(piece, std::ssize(m_scores));
        m_scores.push_back(score);
        m_lowestScore = std::min(m_lowestScore, score);
        m_longestPiece = std::max(m_longestPiece, piece.size());
    }

    TokenIds tokenize(const std::string& text, Side) const override {
        return m_added.encode(text, [this](std::u32string_view plain, TokenIds& ids) {
            const auto normalised = decodeUtf8(join(m_normaliser->EncodeAsPieces(encodeUtf8(plain)), ""));
            for (const auto& word :
                 splitWords(normalised, [](char32_t c) { return c == U'\u2581' || isWhiteSpace(c); }))
                appendBestSplit(U'\u2581' + word, ids);
        });
    }

    void appendBestSplit(const std::u32string& word, TokenIds& ids) const {
        struct Path {
            double score = -std::numeric_limits<double>::infinity();
            std::size_t lastStart = 0;
            TokenId lastId = 0;
        };
        std::vector<Path> best(word.size() + 1);
        best[0].score = 0;
        for (std::size_t start = 0; start < word.size(); ++start) {
            std::string piece;
            for (auto end = start + 1; end <= word.size() && piece.size() < m_longestPiece; ++end) {
                piece += encodeUtf8({&word[end - 1], 1});
                const auto id = m_vocabulary.find(piece);
                const bool isKnown = id && *id < std::ssize(m_scores);
                if (!isKnown && end > start + 1)
                    continue;
                const double score = best[start].score + (isKnown ? m_scores[*id] : m_lowestScore - unknownPenalty);
                if (score > best[end].score)
                    best[end] = {score, start, isKnown ? *id : m_unknown};
            }
        }
        TokenIds reversed;
        for (auto end = word.size(); end > 0; end = best[end].lastStart)
            if (best[end].lastId != m_unknown || reversed.empty() || reversed.back() != m_unknown)
                reversed.push_back(best[end].lastId);
        ids.insert(ids.end(), reversed.rbegin(), reversed.rend());
    }

    Frame frame(Side) const override { return {{}, {m_closing}, {m_closing}}; }
    bool isSpecial(TokenId id) const override { return m_added.isSpecial(id); }

    std::string joinPieces(const std::vector<std::string>& pieces) const override {
        std::string text;
        for (const auto& piece : pieces)
            text += replaceAll(piece, spaceMark, &piece == pieces.data() ? "" : " ");
        return text;
    }

    std::unique_ptr<SentencePiece> m_normaliser;
    Vocabulary m_vocabulary;
    std::vector<double> m_scores;
    double m_lowestScore = 0;
    std::size_t m_longestPiece = 1;
    AddedTokens m_added;
    TokenId m_unknown = 0;
    TokenId m_closing = 0;
};

} // namespace

std::shared_ptr<Tokenizer> loadUnigramTokenizer(const TokenizerFiles& files) {
    return std::make_shared<UnigramTokenizer>(files);
}

} // namespace headscope
