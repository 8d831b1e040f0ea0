#pragma once

#include "engine/text/tokenizer.h"
#include "engine/text/tokenizerfiles.h"

namespace headscope {

/// Transformers rebuilds BERT's tokenizer from tokenizer_config.json, but obeys tokenizer.json for a generic one.
enum class WordPieceOptions { FromSettings, FromDefinition };

std::shared_ptr<Tokenizer> loadWordPieceTokenizer(const TokenizerFiles& files, WordPieceOptions options);
std::shared_ptr<Tokenizer> loadUnigramTokenizer(const TokenizerFiles& files);
std::shared_ptr<Tokenizer> loadMarianTokenizer(const TokenizerFiles& files);

} // namespace headscope
