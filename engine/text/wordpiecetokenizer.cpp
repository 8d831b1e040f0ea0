#include "engine/core/strings.h"
#include "engine/io/utf8.h"
#include "engine/text/addedtokens.h"
#include "engine/text/tokenizers.h"
#include "engine/text/unicode.h"

#include <algorithm>

namespace headscope {
namespace {

constexpr std::size_t longestWord = 100;

bool isIdeograph(char32_t point) {
    // These are the tokenizers library's ranges, which start Extension E 256 code points late.
    constexpr std::array<std::pair<char32_t, char32_t>, 7> ranges{{{0x3400, 0x4DBF},
                                                                   {0x4E00, 0x9FFF},
                                                                   {0xF900, 0xFAFF},
                                                                   {0x20000, 0x2A6DF},
                                                                   {0x2A700, 0x2B81F},
                                                                   {0x2B920, 0x2CEAF},
                                                                   {0x2F800, 0x2FA1F}}};
    return std::ranges::any_of(ranges, [point](auto range) { return point >= range.first && point <= range.second; });
}

struct BertNormaliser {
    bool cleans = true;
    bool isolatesIdeographs = true;
    bool stripsAccents = true;
    bool lowersCase = true;

    std::u32string operator()(std::u32string_view text) const {
        std::u32string result;
        for (const char32_t point : text) {
            const bool isLayout = point == U'\t' || point == U'\n' || point == U'\r';
            if (cleans && (point == 0xFFFD || (isInvisible(point) && !isLayout)))
                continue;
            if (isolatesIdeographs && isIdeograph(point))
                result += {U' ', point, U' '};
            else
                result += cleans && isWhiteSpace(point) ? U' ' : point;
        }
        if (stripsAccents)
            result = withoutAccents(result);
        return lowersCase ? lowerCase(result) : result;
    }
};

BertNormaliser readNormaliser(const TokenizerFiles& files, WordPieceOptions options) {
    if (options == WordPieceOptions::FromSettings) {
        const bool lowers = files.settings["do_lower_case"].flag(true);
        return {true, files.settings["tokenize_chinese_chars"].flag(true), files.settings["strip_accents"].flag(lowers),
                lowers};
    }
    const auto normaliser = files.definition["normalizer"];
    for (const auto& stage : {normaliser["type"], files.definition["pre_tokenizer"]["type"]})
        if (!stage.text("").starts_with("Bert"))
            stage.reject("is not supported; WordPiece needs BERT's normaliser and pre-tokenizer");
    const auto frame = files.definition["post_processor"];
    if (frame["type"].text("") != "BertProcessing" && frame["single"].items().size() != 3)
        frame.reject("is not supported; WordPiece needs BERT's [CLS] and [SEP] around a text");
    const bool lowers = normaliser["lowercase"].flag(true);
    return {normaliser["clean_text"].flag(true), normaliser["handle_chinese_chars"].flag(true),
            normaliser["strip_accents"].flag(lowers), lowers};
}

Vocabulary readVocabulary(const TokenizerFiles& files) {
    if (files.definition)
        return Vocabulary::fromObject(files.definition["model"]["vocab"]);
    Vocabulary vocabulary;
    for (const auto& piece : readLines(files.folder / "vocab.txt"))
        vocabulary.add(piece, vocabulary.size());
    return vocabulary;
}

class WordPieceTokenizer : public Tokenizer {
public:
    WordPieceTokenizer(const TokenizerFiles& files, WordPieceOptions options) : m_vocabulary(readVocabulary(files)) {
        const auto unknown = files.specialToken("unk_token", "[UNK]");
        const auto opening = files.specialToken("cls_token", "[CLS]");
        const auto closing = files.specialToken("sep_token", "[SEP]");
        m_added = AddedTokens(files,
                              {unknown, opening, closing, files.specialToken("pad_token", "[PAD]"),
                               files.specialToken("mask_token", "[MASK]")},
                              m_vocabulary, readNormaliser(files, options));
        m_unknown = m_vocabulary.require(unknown);
        m_frame = {{m_vocabulary.require(opening)}, {m_vocabulary.require(closing)}, {m_vocabulary.require(closing)}};
    }

    const Vocabulary& vocabulary(Side) const override { return m_vocabulary; }

private:
    TokenIds tokenize(const std::string& text, Side) const override {
        return m_added.encode(text, [this](std::u32string_view plain, TokenIds& ids) {
            for (const auto& run : splitWords(plain, isWhiteSpace)) {
                for (std::u32string_view rest = run; !rest.empty();) {
                    const auto letters = std::ranges::find_if(rest, isPunctuation) - rest.begin();
                    const auto word = rest.substr(0, std::max<std::size_t>(letters, 1));
                    const auto pieces = splitWord(word);
                    ids.insert(ids.end(), pieces.begin(), pieces.end());
                    rest.remove_prefix(word.size());
                }
            }
        });
    }

    TokenIds splitWord(std::u32string_view word) const {
        if (word.size() > longestWord)
            return {m_unknown};
        TokenIds ids;
        for (auto length = word.size(); !word.empty();) {
            if (length == 0)
                return {m_unknown};
            if (const auto id = m_vocabulary.find((ids.empty() ? "" : "##") + encodeUtf8(word.substr(0, length)))) {
                ids.push_back(*id);
                word.remove_prefix(length);
                length = word.size();
            } else {
                --length;
            }
        }
        return ids;
    }

    Frame frame(Side) const override { return m_frame; }
    bool isSpecial(TokenId id) const override { return m_added.isSpecial(id); }
    std::string joinPieces(const std::vector<std::string>& pieces) const override {
        return replaceAll(join(pieces, " "), " ##", "");
    }

    Vocabulary m_vocabulary;
    AddedTokens m_added;
    TokenId m_unknown = 0;
    Frame m_frame;
};

} // namespace

std::shared_ptr<Tokenizer> loadWordPieceTokenizer(const TokenizerFiles& files, WordPieceOptions options) {
    return std::make_shared<WordPieceTokenizer>(files, options);
}

} // namespace headscope
