#pragma once

#include "engine/text/vocabulary.h"

#include <limits>

namespace headscope {

enum class Side { Source, Target };

/// A model's input: the text's tokens within the tokenizer's frame.
struct Encoding {
    TokenIds ids;
    TokenIds segments; ///< 1 for a pair's second text, if the tokenizer marks it; else 0.
    /// False for the frame ([CLS], end of sentence) and for a task prefix.
    std::vector<bool> isContent;
    bool wasTruncated = false;

    int size() const { return static_cast<int>(ids.size()); }
};

struct EncodeOptions {
    Side side = Side::Source;
    std::string prefix;
    std::optional<std::string> pair;
    /// Longer inputs are cut, the longer text of a pair first.
    int maxTokens = std::numeric_limits<int>::max();
};

struct TokenizerOptions {
    /// config.json's, by which Transformers chooses a tokenizer whose files name no class. Empty: the folder's own.
    std::string modelType;
    std::string sourceLanguage;
    std::string targetLanguage;
};

/// Immutable once loaded, so any thread may use it.
class Tokenizer {
public:
    /// Chooses by the folder's files. Throws InputError for a kind that is not supported.
    static std::shared_ptr<const Tokenizer> load(const fs::path& folder, const TokenizerOptions& options = {});
    virtual ~Tokenizer() = default;

    Encoding encode(const std::string& text, const EncodeOptions& options = {}) const;
    /// As Transformers' decode(skip_special_tokens=True).
    std::string decode(const TokenIds& ids) const;
    std::vector<std::string> pieces(const TokenIds& ids, Side side) const;

    /// Where Transformers cuts an input when asked to.
    int maxTokens() const { return m_maxTokens; }
    std::optional<TokenId> maskToken() const { return m_maskToken; }
    /// The codes among which a multilingual translator's languages are chosen; empty for other tokenizers.
    virtual std::vector<std::string> languages() const { return {}; }
    /// The token with which a translation must begin, once a target language is chosen.
    virtual std::optional<TokenId> targetLanguageToken() const { return std::nullopt; }

    virtual const Vocabulary& vocabulary(Side side) const = 0;
    /// Advice about a source text that the model will probably mishandle, or nothing.
    virtual std::optional<std::string> adviceOn(const std::string& /*source*/) const { return std::nullopt; }

protected:
    /// The special tokens around a text.
    struct Frame {
        TokenIds opening;
        TokenIds between; ///< The texts of a pair.
        TokenIds closing;
    };

    virtual TokenIds tokenize(const std::string& text, Side side) const = 0;
    virtual Frame frame(Side side) const = 0;
    virtual bool isSpecial(TokenId id) const = 0;
    virtual std::string joinPieces(const std::vector<std::string>& pieces) const = 0;

private:
    bool m_cleansUpSpaces = false;
    bool m_marksSegments = false;
    bool m_truncatesLeft = false;
    int m_maxTokens = 0;
    std::optional<TokenId> m_maskToken;
};

} // namespace headscope
