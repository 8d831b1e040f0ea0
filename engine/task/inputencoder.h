#pragma once

#include "engine/core/openrequest.h"
#include "engine/hub/checkpoint.h"
#include "engine/model/architecture.h"
#include "engine/model/othersentence.h"

#include <set>
#include <span>

namespace headscope {

/// An example as the model reads it.
struct EncodedExample {
    /// Its place in the file's order.
    int index = 0;
    Encoding source;
    /// The first reference, the one label, or the tokens that a language model is to predict. Empty without answers.
    TokenIds target;
    /// For a language model or a tagger: the source's position that predicts each target.
    std::vector<std::int64_t> positions;
    /// Among answers, the target is the right one.
    std::vector<OtherSentence> others;
    Relation relation = Relation::Beside;
    /// The true scores: one, or one for each passage.
    std::vector<float> scores;
    /// For a tagger: the word of each target, and any true tag.
    std::vector<std::string> words;
    std::vector<std::string> tags;
    /// What a conversation's last answer is written from.
    Encoding prompt;
};

/// A row that may turn out to be of no use.
struct EncodedRow {
    /// Unset if the row is left out; the one remark then says why.
    std::optional<EncodedExample> example;
    /// What the user should know of rows like this one, as the start of a note that counts them.
    std::set<std::string> remarks;
};

std::shared_ptr<const Tokenizer> loadTokenizer(const Checkpoint& checkpoint, const ModelOptions& options);

/// Does nothing unless the count is above zero.
void dropFirstTokens(Encoding& encoding, int count);

/// Turns texts into what one model reads for its task. Immutable, so any thread may use it.
class InputEncoder {
public:
    /// Throws InputError if the tokenizer does not suit the model.
    InputEncoder(const Checkpoint& checkpoint, Architecture architecture, OpenRequest request);

    const Checkpoint& checkpoint() const { return m_checkpoint; }
    const Architecture& architecture() const { return m_architecture; }
    const std::string& prefix() const { return m_request.prefix; }
    const Tokenizer& tokenizer() const { return *m_tokenizer; }
    /// Where inputs are cut.
    int maxTokens() const { return m_maxTokens; }
    const std::vector<std::string>& notes() const { return m_notes; }
    void requireTargetLanguage() const;
    /// A causal language model's, if it has one, and whether its tokenizer adds it.
    std::optional<TokenId> startToken() const { return m_startToken; }
    bool tokenizerAddsStartToken() const { return m_tokenizerAddsStartToken; }
    /// Says whether a causal language model reads a start token.
    std::string startTokenNote() const;

    /// The text's tokens, after the prefix and any start token.
    Encoding encodeSource(const std::string& text, const std::optional<std::string>& pair = {}) const;
    /// An embedder's sides of a ranking, each after its own prompt. A given prefix replaces the query's.
    Encoding encodeQuery(const std::string& text) const;
    Encoding encodePassage(const std::string& text) const;
    /// As encodeSource(), however long it is.
    Encoding encodeWhole(const std::string& text) const;
    /// Nothing is added to it, and nothing is cut.
    Encoding encodeBare(const std::string& text) const;
    /// With a target for each word that has a token. `kept` gets the places of those words.
    EncodedExample encodeWords(const std::vector<std::string>& words, std::vector<std::size_t>& kept) const;
    /// Drops the start of what is too long for the model, with the targets that lie there.
    void keepEnd(Encoding& source, TokenIds& target, std::vector<std::int64_t>& positions) const;
    /// With its targets, for a language model or a tagger. A masked one's masks depend on the seed and the tokens
    /// alone.
    EncodedExample encode(const std::string& text, const std::optional<std::string>& pair) const;
    /// True of a language model, unless the user has asked for texts to be cut.
    bool readsInWindows() const;
    /// All of a text that encode() would cut, in consecutive parts that predict each token once.
    std::vector<EncodedExample> encodeWindows(const std::string& text) const;
    /// The same, but mask tokens in the text itself are the ones to predict.
    EncodedExample encodeTyped(const std::string& text, const std::optional<std::string>& pair) const;
    /// Gives patching its corrupted prompt. Throws InputError if that has another number of tokens.
    void addCorruption(Encoding& encoding, const std::string& corrupted) const;
    Encoding encodeReference(const std::string& text) const;
    /// How many special tokens, such as a language code, begin a translation.
    std::int64_t targetOpening() const;
    /// One token as text; a special one by its name.
    std::string spelling(TokenId token) const;
    /// A language model's predictions as one text.
    std::string spelling(std::span<const TokenId> tokens) const;

private:
    void adoptForcedLanguage(const Checkpoint& checkpoint);
    void checkVocabulary(const Checkpoint& checkpoint);
    void adoptUsualPrefixes();
    void findStartToken(const Checkpoint& checkpoint);
    Encoding encodeAfter(const std::string& prefix, const std::string& text,
                         const std::optional<std::string>& pair) const;
    Encoding tokenize(const std::string& prefix, const std::string& text, const std::optional<std::string>& pair,
                      int maxTokens) const;
    EncodedExample withTargets(Encoding source) const;
    void requireKnown(const Encoding& encoding, Side side) const;
    void applyMasks(EncodedExample& example) const;

    Checkpoint m_checkpoint;
    Architecture m_architecture;
    OpenRequest m_request;
    std::shared_ptr<const Tokenizer> m_tokenizer;
    int m_maxTokens = 0;
    std::optional<TokenId> m_startToken;
    bool m_tokenizerAddsStartToken = false;
    std::vector<std::string> m_notes;
};

} // namespace headscope
