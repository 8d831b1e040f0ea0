#pragma once

#include "engine/io/files.h"

#include <memory>
#include <sentencepiece_processor.h>

namespace headscope {

using SentencePiece = sentencepiece::SentencePieceProcessor;

/// The sign that SentencePiece writes for a space.
inline constexpr std::string_view spaceMark = "\u2581";

std::unique_ptr<SentencePiece> loadSentencePiece(const fs::path& path);

/// A model with no vocabulary, whose pieces therefore spell the normalised text. The character map comes in base 64,
/// as tokenizer.json has it, and may be empty.
std::unique_ptr<SentencePiece> sentencePieceNormaliser(const std::string& characterMap);

} // namespace headscope
