#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/io/utf8.h"
#include "engine/text/addedtokens.h"
#include "engine/text/sentencepiece.h"
#include "engine/text/tokenizers.h"
#include "engine/text/unicode.h"

namespace headscope {
namespace {

/// The leading ">>fra<<" that chooses a multilingual model's target language, or nothing.
std::string languageTagOf(const std::string& text) {
    const auto end = text.find("<<");
    return text.starts_with(">>") && end != std::string::npos ? text.substr(0, end + 2) : "";
}

/// SentencePiece gives the pieces, and vocab.json their ids.
class MarianTokenizer : public Tokenizer {
public:
    explicit MarianTokenizer(const TokenizerFiles& files)
        : m_hasSeparateVocabularies(files.settings["separate_vocabs"].flag(false)),
          m_source(readLanguage(files, "source.spm", "vocab.json")),
          m_target(readLanguage(files, "target.spm", m_hasSeparateVocabularies ? "target_vocab.json" : "vocab.json")) {
        for (TokenId id = 0; id < m_source.vocabulary.size() && m_someLanguageTag.empty(); ++id)
            m_someLanguageTag = languageTagOf(m_source.vocabulary.piece(id));
    }

    const Vocabulary& vocabulary(Side side) const override { return language(side).vocabulary; }

    std::optional<std::string> adviceOn(const std::string& source) const override {
        if (m_someLanguageTag.empty() || !languageTagOf(source).empty())
            return std::nullopt;
        return concat("This model translates into several languages. Choose one with a prefix such as '",
                      m_someLanguageTag, " '.");
    }

private:
    struct Language {
        std::unique_ptr<SentencePiece> splitter;
        Vocabulary vocabulary;
        AddedTokens added;
        TokenId unknown = 0;
        TokenId closing = 0;
    };

    static Language readLanguage(const TokenizerFiles& files, const char* modelFile, const char* vocabularyFile) {
        Language language{loadSentencePiece(files.folder / modelFile),
                          Vocabulary::fromObject(Config::read(files.folder / vocabularyFile))};
        const auto unknown = files.specialToken("unk_token", "<unk>");
        const auto closing = files.specialToken("eos_token", "</s>");
        language.added =
            AddedTokens(files, {unknown, closing, files.specialToken("pad_token", "<pad>")}, language.vocabulary);
        language.unknown = language.vocabulary.require(unknown);
        language.closing = language.vocabulary.require(closing);
        return language;
    }

    const Language& language(Side side) const { return side == Side::Source ? m_source : m_target; }

    TokenIds tokenize(const std::string& text, Side side) const override {
        const auto& own = language(side);
        return own.added.encode(text, [&own](std::u32string_view plain, TokenIds& ids) {
            const auto bytes = encodeUtf8(plain);
            const auto tag = languageTagOf(bytes);
            auto pieces = own.splitter->EncodeAsPieces(bytes.substr(tag.size()));
            if (!tag.empty())
                pieces.insert(pieces.begin(), tag);
            for (const auto& piece : pieces)
                ids.push_back(own.vocabulary.find(piece).value_or(own.unknown));
        });
    }

    Frame frame(Side side) const override { return {{}, {}, {language(side).closing}}; }
    bool isSpecial(TokenId id) const override { return m_target.added.isSpecial(id); }

    std::string joinPieces(const std::vector<std::string>& pieces) const override {
        // With one vocabulary, Transformers joins target pieces with the source's model.
        const auto& splitter = (m_hasSeparateVocabularies ? m_target : m_source).splitter;
        const auto text = decodeUtf8(replaceAll(splitter->DecodePieces(pieces), spaceMark, " "));
        return encodeUtf8(withoutLeading(withoutTrailing(text, isPythonSpace), isPythonSpace));
    }

    bool m_hasSeparateVocabularies;
    Language m_source;
    Language m_target;
    std::string m_someLanguageTag;
};

} // namespace

std::shared_ptr<Tokenizer> loadMarianTokenizer(const TokenizerFiles& files) {
    return std::make_shared<MarianTokenizer>(files);
}

} // namespace headscope
