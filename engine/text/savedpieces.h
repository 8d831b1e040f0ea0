#pragma once

#include "engine/text/pipeline.h"
#include "engine/text/sentencepiece.h"
#include "engine/text/tokenizerfiles.h"

namespace headscope {

/// "WordPiece", "BPE" or "Unigram", which early files do not state.
std::string algorithmOf(const Config& model);

/// From tokenizer.json, or else vocab.txt.
Vocabulary readWordPieces(const TokenizerFiles& files);
/// From tokenizer.json, or else vocab.json and merges.txt.
BpePieces readBpePieces(const TokenizerFiles& files);
/// From tokenizer.json.
std::vector<ScoredPiece> readScoredPieces(const TokenizerFiles& files);

/// The pieces follow `first`, and every way to make one of two others is a merge.
BpePieces bpePiecesOf(const SentencePieceFile& file, const std::vector<std::string>& first = {});
std::vector<ScoredPiece> scoredPiecesOf(const SentencePieceFile& file);

/// The tokens that the files add, after those `present` in tokenizer.json. They are numbered as the tokenizers
/// library does it: by the vocabulary, or else in order, whatever ids they were saved with.
std::vector<AddedToken> numberAddedTokens(const TokenizerFiles& files, const SpecialTokens& specials,
                                          const Splitter& splitter, const std::vector<AddedToken>& present = {});

} // namespace headscope
