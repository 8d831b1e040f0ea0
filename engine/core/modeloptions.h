#pragma once

#include <string>

namespace headscope {

/// How to come by a model, besides its name.
struct ModelOptions {
    /// A branch, tag or commit on the Hub. Empty: main.
    std::string revision;
    /// A folder or a Hub id. Empty: the model's own, its parent folder's, or for an adapter its base's.
    std::string tokenizer;
    /// For an adapter: a folder or a Hub id that replaces the base model that it names.
    std::string base;
    /// For M2M100 and NLLB, in the tokenizer's spelling: "de" or "deu_Latn".
    std::string sourceLanguage;
    std::string targetLanguage;
    bool operator==(const ModelOptions&) const = default;
};

} // namespace headscope
