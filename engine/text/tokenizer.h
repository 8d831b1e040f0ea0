#pragma once

#include "engine/text/vocabulary.h"

#include <limits>
#include <map>
#include <memory>

namespace headscope {

enum class Side { Source, Target };

/// What positions are counted in, and whose words they name.
struct Prompt {
    TokenIds ids;
    /// A contrast's answers.
    std::string right;
    std::string wrong;
};

/// A model's input: the text's tokens within the tokenizer's frame.
struct Encoding {
    TokenIds ids;
    TokenIds segments; ///< 1 for a pair's second text, if the tokenizer marks it; else 0.
    /// False for the frame ([CLS], end of sentence) and for a task prefix.
    std::vector<bool> isContent;
    bool wasTruncated = false;
    /// Those of the corrupted prompt, position for position, where heads may be patched from one.
    TokenIds corruptedIds;
    /// What random choices are keyed by, if not by all of `ids`: a prompt's, whatever answer follows it.
    std::optional<std::uint64_t> key;
    /// Which mask applies to it, where several run side by side.
    int lane = 0;
    /// Null if it is all of `ids`.
    std::shared_ptr<const Prompt> prompt;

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

struct TokenizerParts;

/// Immutable once loaded, so any thread may use it.
class Tokenizer {
public:
    /// Chooses as Transformers' AutoTokenizer does. Throws InputError for a kind that is not supported.
    static std::shared_ptr<const Tokenizer> load(const fs::path& folder, const TokenizerOptions& options = {});

    Encoding encode(const std::string& text, const EncodeOptions& options = {}) const;
    /// Without the frame, as for a text that a chat template has made.
    Encoding encodeBare(const std::string& text) const;
    /// Word by word. `firstTokens` gets the position of each word's first token, or -1 if it has none or is cut off.
    Encoding encodeWords(const std::vector<std::string>& words, int maxTokens,
                         std::vector<std::int64_t>& firstTokens) const;
    /// As Transformers' decode(skip_special_tokens=True). Always valid UTF-8.
    std::string decode(const TokenIds& ids) const;
    /// As the vocabulary spells them.
    std::vector<std::string> pieces(const TokenIds& ids, Side side) const;
    /// For people to read: bytes become the characters of which they are part, and spaces and line feeds are visible.
    std::vector<std::string> shownPieces(const TokenIds& ids, Side side) const;

    /// Where Transformers cuts an input when asked to.
    int maxTokens() const;
    std::optional<TokenId> maskToken() const;
    /// By their roles, such as "eos_token".
    std::map<std::string, std::string> specialTokens() const;
    /// The codes among which a multilingual translator's languages are chosen; empty for other tokenizers.
    std::vector<std::string> languages() const;
    /// The token with which a translation must begin, once a target language is chosen.
    std::optional<TokenId> targetLanguageToken() const;

    const Vocabulary& vocabulary(Side side) const;
    /// Advice about a source text that the model will probably mishandle, or nothing.
    std::optional<std::string> adviceOn(const std::string& source) const;

private:
    std::shared_ptr<const TokenizerParts> m_parts;
};

} // namespace headscope
