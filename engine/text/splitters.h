#pragma once

#include "engine/text/vocabulary.h"

#include <functional>

namespace headscope {

/// Splits a word into a vocabulary's pieces: what tokenizer.json calls the model.
struct Splitter {
    std::shared_ptr<const Vocabulary> vocabulary;
    /// The id of the first token that is added to the vocabulary.
    TokenId nextId = 0;
    /// Appends to the ids.
    std::function<void(std::string_view, TokenIds&)> split;
    bool isBpe = false;
};

struct WordPieceOptions {
    std::string unknown;
    std::string continuation = "##";
    std::size_t longestWord = 100; ///< In characters.
};

Splitter wordPieceSplitter(Vocabulary vocabulary, const WordPieceOptions& options);

struct BpePieces {
    Vocabulary vocabulary;
    std::vector<std::pair<std::string, std::string>> merges;
    fs::path origin; ///< Of the merges.
};

struct BpeOptions {
    /// Without it, unknown characters are dropped.
    std::optional<std::string> unknown;
    bool fusesUnknowns = false;
    bool fallsBackOnBytes = false;
    /// A word that is a piece stays whole, whatever the merges would make of it.
    bool prefersWholeWords = false;
};

Splitter bpeSplitter(BpePieces pieces, const BpeOptions& options);

struct ScoredPiece {
    std::string text;
    double score = 0;
};

struct UnigramOptions {
    std::optional<TokenId> unknown;
    bool fallsBackOnBytes = false;
};

Splitter unigramSplitter(const std::vector<ScoredPiece>& pieces, const UnigramOptions& options);

using PieceSearch = std::function<std::vector<std::string>(std::string_view)>;
/// Splits a normalised line as SentencePiece 0.2.3 does. Earlier releases break ties otherwise.
PieceSearch sentencePieceSearch(std::vector<ScoredPiece> pieces);

/// The pieces such as <0xE6> that spell `text`; none unless the vocabulary has them all.
TokenIds fallbackBytes(std::string_view text, const Vocabulary& vocabulary);

} // namespace headscope
