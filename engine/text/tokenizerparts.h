#pragma once

#include "engine/text/frame.h"
#include "engine/text/pipeline.h"
#include "engine/text/tokenizer.h"
#include "engine/text/tokenizerfiles.h"

namespace headscope {

/// What one of Transformers' tokenizer classes makes of a folder's files.
struct TokenizerParts {
    struct Direction {
        std::shared_ptr<const Pipeline> pipeline;
        Frame frame;
    };

    /// Alike for source and target.
    TokenizerParts(Pipeline pipeline, SpecialTokens specials);

    const Direction& of(Side side) const { return side == Side::Source ? source : target; }
    void setFrame(const Frame& frame) { source.frame = target.frame = frame; }
    /// Throws InputError if no token has the role.
    TokenId idOf(const std::string& role) const {
        return source.pipeline->vocabulary().require(specials.require(role));
    }

    Direction source;
    Direction target;
    SpecialTokens specials;
    /// Without token type ids from its tokenizer, a model reads both texts of a pair as the first.
    bool marksSegments = false;

    std::vector<std::string> languages;
    std::optional<TokenId> targetLanguage;
    std::function<std::optional<std::string>(const std::string& source)> advise;

    // From the settings, in the same way for every class.
    bool cleansUpSpaces = false;
    bool truncatesLeft = false;
    int maxTokens = 0;
    std::optional<TokenId> maskToken;
};

using TokenizerClass = TokenizerParts (*)(const TokenizerFiles&, const TokenizerOptions&);

/// The one class that obeys tokenizer.json.
TokenizerParts loadGeneric(const TokenizerFiles& files, const TokenizerOptions& options);

// These take the vocabulary from the files, and have stages of their own.
TokenizerParts loadBert(const TokenizerFiles& files, const TokenizerOptions& options);
TokenizerParts loadDistilBert(const TokenizerFiles& files, const TokenizerOptions& options);
TokenizerParts loadGpt2(const TokenizerFiles& files, const TokenizerOptions& options);
TokenizerParts loadRoberta(const TokenizerFiles& files, const TokenizerOptions& options);
TokenizerParts loadQwen2(const TokenizerFiles& files, const TokenizerOptions& options);
TokenizerParts loadMpnet(const TokenizerFiles& files, const TokenizerOptions& options);
TokenizerParts loadDeberta(const TokenizerFiles& files, const TokenizerOptions& options);
TokenizerParts loadGptNeox(const TokenizerFiles& files, const TokenizerOptions& options);
TokenizerParts loadLlama(const TokenizerFiles& files, const TokenizerOptions& options);
TokenizerParts loadGemma(const TokenizerFiles& files, const TokenizerOptions& options);
TokenizerParts loadT5(const TokenizerFiles& files, const TokenizerOptions& options);
TokenizerParts loadXlmRoberta(const TokenizerFiles& files, const TokenizerOptions& options);
TokenizerParts loadNllb(const TokenizerFiles& files, const TokenizerOptions& options);

// These leave the splitting to SentencePiece.
TokenizerParts loadMarian(const TokenizerFiles& files, const TokenizerOptions& options);
TokenizerParts loadM2m100(const TokenizerFiles& files, const TokenizerOptions& options);

/// Chooses the class as AutoTokenizer does.
TokenizerParts loadTokenizerParts(const fs::path& folder, const TokenizerOptions& options);

/// A multilingual translator's languages.
struct Languages {
    std::map<std::string, TokenId> tokens; ///< By code.
    std::string usualSource;
    std::function<Frame(TokenId language)> frame;
};

/// Sets the frames of the languages that the options name, or else the settings.
void chooseLanguages(TokenizerParts& parts, const Languages& languages, const Config& settings,
                     const TokenizerOptions& options);

} // namespace headscope
