#pragma once

#include "engine/core/example.h"

#include <map>

namespace headscope {

/// One SentencePiece vocabulary for both languages, as MarianTokenizer reads it. The end of a sentence is token 0, and
/// padding is the last.
struct TrainedVocabulary {
    static constexpr int maxTokens = 512;

    int size = 0;
    /// By name.
    std::map<std::string, std::string> files;
};

/// From the texts and their first references. Little text gives fewer tokens than `size`. Throws InputError.
TrainedVocabulary trainVocabulary(const std::vector<Example>& examples, int size);

} // namespace headscope
