#include "engine/text/tokenizerfiles.h"

namespace headscope {

TokenizerFiles::TokenizerFiles(const fs::path& folder)
    : folder(folder), settings(Config::readIfPresent(folder / "tokenizer_config.json")),
      definition(Config::readIfPresent(folder / "tokenizer.json")),
      specialTokens(Config::readIfPresent(folder / "special_tokens_map.json")) {}

std::string TokenizerFiles::specialToken(const std::string& role, const std::string& fallback) const {
    for (const auto& token : {settings[role], specialTokens[role]})
        if (token)
            return tokenContent(token);
    return fallback;
}

std::string tokenContent(const Config& token) {
    return token.isObject() ? token["content"].text() : token.text();
}

} // namespace headscope
