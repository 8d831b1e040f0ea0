#pragma once

#include "engine/text/vocabulary.h"

namespace headscope {

/// The JSON files in which Transformers describes a tokenizer. Any may be absent.
struct TokenizerFiles {
    explicit TokenizerFiles(const fs::path& folder);

    /// The text of a special token such as "unk_token".
    std::string specialToken(const std::string& role, const std::string& fallback) const;

    fs::path folder;
    Config settings;      ///< tokenizer_config.json
    Config definition;    ///< tokenizer.json
    Config specialTokens; ///< special_tokens_map.json
};

/// A token is stored as plain text or as an object with options.
std::string tokenContent(const Config& token);

} // namespace headscope
