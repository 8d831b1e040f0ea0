#pragma once

#include "engine/io/files.h"

namespace headscope {

/// What Transformers takes from a SentencePiece model when it builds a tokenizer of its own.
struct SentencePieceFile {
    enum class Kind { Normal = 1, Unknown = 2, Control = 3, UserDefined = 4, Byte = 6 };
    struct Piece {
        std::string text;
        float score = 0;
        Kind kind = Kind::Normal;
    };

    /// Throws InputError for a damaged file, on which the SentencePiece library might crash.
    explicit SentencePieceFile(const fs::path& path);

    std::vector<Piece> pieces;
    bool isUnigram = true;
    std::string characterMap;
    std::string bytes;
};

} // namespace headscope
