#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/task/bleu.h"
#include "engine/text/coderanges.h"
#include "engine/text/unicode.h"

#include <algorithm>
#include <utf8proc.h>

namespace headscope {
namespace {

/// What sacreBLEU's zh sets apart. It writes the bounds of two supplementary blocks with four-digit escapes, so in
/// effect it takes U+2001 to U+2A6D (dashes, curly quotes, arrows and more) and no ideograph beyond U+FFFF.
bool isChineseToSacreBleu(char32_t point) {
    static constexpr std::array<CodeRange, 13> ranges{{{0x2001, 0x2A6D},
                                                       {0x2E80, 0x2FDF},
                                                       {0x2FF0, 0x303F},
                                                       {0x3100, 0x312F},
                                                       {0x31A0, 0x31EF},
                                                       {0x3200, 0x4DB5},
                                                       {0x4E00, 0x9FBB},
                                                       {0xF900, 0xFA2D},
                                                       {0xFA30, 0xFA6A},
                                                       {0xFA70, 0xFAD9},
                                                       {0xFE10, 0xFE1F},
                                                       {0xFE30, 0xFE4F},
                                                       {0xFF00, 0xFFEF}}};
    return isIn(ranges, point);
}

bool isIdeograph(char32_t point) {
    static constexpr std::array<CodeRange, 3> ranges{{{0x3400, 0x9FFF}, {0xF900, 0xFAFF}, {0x20000, 0x3FFFF}}};
    return isIn(ranges, point);
}

/// The first letter of Unicode's general category: 'L', 'N', 'P', 'S' and so on.
char classOf(char32_t point) {
    return utf8proc_category_string(static_cast<utf8proc_int32_t>(point))[0];
}

bool isDigit(char32_t point) {
    return point >= U'0' && point <= U'9';
}

bool isPeriodOrComma(char32_t point) {
    return point == U'.' || point == U',';
}

std::u32string isolate(std::u32string_view text, CharacterTest test) {
    std::u32string spaced;
    for (const char32_t point : text) {
        if (test(point))
            spaced += {U' ', point, U' '};
        else
            spaced += point;
    }
    return spaced;
}

/// Puts spaces around one member of each matching pair. As with a regular expression, matches do not overlap.
template <typename Match>
std::u32string isolateInPairs(const std::u32string& text, std::size_t member, Match matches) {
    std::u32string spaced;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (at + 1 == text.size() || !matches(text[at], text[at + 1])) {
            spaced += text[at];
            continue;
        }
        if (member == 0)
            spaced += {U' ', text[at], U' ', text[at + 1]};
        else
            spaced += {text[at], U' ', text[at + 1], U' '};
        ++at;
    }
    return spaced;
}

/// The rules that 13a and zh share.
std::u32string spaceAsciiPunctuation(std::u32string text) {
    text = isolate(text, [](char32_t point) {
        return isAsciiPunctuation(point) && !isPeriodOrComma(point) && point != U'\'' && point != U'-';
    });
    text =
        isolateInPairs(text, 1, [](char32_t left, char32_t right) { return !isDigit(left) && isPeriodOrComma(right); });
    text =
        isolateInPairs(text, 0, [](char32_t left, char32_t right) { return isPeriodOrComma(left) && !isDigit(right); });
    return isolateInPairs(text, 1, [](char32_t left, char32_t right) { return isDigit(left) && right == U'-'; });
}

std::u32string spaceStandard(std::u32string_view sentence) {
    auto plain = encodeUtf8(sentence);
    for (const auto& [from, to] :
         {std::pair{"<skipped>", ""}, {"-\n", ""}, {"&quot;", "\""}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}})
        plain = replaceAll(std::move(plain), from, to);
    return spaceAsciiPunctuation(decodeUtf8(' ' + plain + ' '));
}

std::u32string spaceInternational(std::u32string text) {
    text = isolateInPairs(text, 1,
                          [](char32_t left, char32_t right) { return classOf(left) != 'N' && classOf(right) == 'P'; });
    text = isolateInPairs(text, 0,
                          [](char32_t left, char32_t right) { return classOf(left) == 'P' && classOf(right) != 'N'; });
    return isolate(text, [](char32_t point) { return classOf(point) == 'S'; });
}

std::u32string spaceWords(std::u32string_view sentence, BleuTokenizer tokenizer) {
    switch (tokenizer) {
    case BleuTokenizer::International: return spaceInternational(std::u32string(sentence));
    case BleuTokenizer::Chinese:
        return spaceAsciiPunctuation(isolate(withoutLeading(sentence, isPythonSpace), isChineseToSacreBleu));
    case BleuTokenizer::Character: return isolate(sentence, [](char32_t) { return true; });
    case BleuTokenizer::Standard: break;
    }
    return spaceStandard(sentence);
}

/// Thai, Lao, Tibetan, Burmese, Khmer and kana.
bool isOtherUnspacedScript(char32_t point) {
    static constexpr std::array<CodeRange, 4> ranges{
        {{0x0E00, 0x109F}, {0x1780, 0x17FF}, {0x3040, 0x30FF}, {0xFF66, 0xFF9F}}};
    return isIn(ranges, point);
}

bool isHangul(char32_t point) {
    static constexpr std::array<CodeRange, 2> ranges{{{0x1100, 0x11FF}, {0xAC00, 0xD7A3}}};
    return isIn(ranges, point);
}

/// What a sample of the references is written in.
struct ScriptCensus {
    explicit ScriptCensus(const std::vector<Example>& examples) {
        constexpr std::size_t mostExamples = 2000;
        for (std::size_t index = 0; index < examples.size(); index += 1 + examples.size() / mostExamples)
            for (const auto& reference : examples[index].references)
                for (const char32_t point : decodeUtf8(reference))
                    count(point);
    }

    void count(char32_t point) {
        if (isIdeograph(point))
            ++ideographs;
        else if (isOtherUnspacedScript(point))
            ++otherUnspaced;
        else if (isHangul(point))
            ++hangul;
        else if (classOf(point) == 'L')
            ++spacedLetters;
        else if (isPythonSpace(point))
            ++spaces;
    }

    BleuTokenizer tokenizer() const {
        // A character of these scripts says as much as two or three Latin letters.
        if (2 * (ideographs + otherUnspaced + hangul) <= spacedLetters)
            return BleuTokenizer::Standard;
        return 5 * (otherUnspaced + hangul) < ideographs ? BleuTokenizer::Chinese : BleuTokenizer::Character;
    }

    /// Some test sets come with their words already set apart.
    bool isSegmented() const {
        return hangul < ideographs + otherUnspaced && 5 * spaces > 2 * (ideographs + otherUnspaced) + spacedLetters;
    }

    std::size_t ideographs = 0;
    std::size_t otherUnspaced = 0;
    std::size_t hangul = 0;
    std::size_t spacedLetters = 0;
    std::size_t spaces = 0;
};

} // namespace

std::vector<std::u32string> tokenizeForBleu(const std::string& sentence, BleuTokenizer tokenizer) {
    return splitWords(spaceWords(withoutTrailing(decodeUtf8(sentence), isPythonSpace), tokenizer), isPythonSpace);
}

BleuTokenizer bleuTokenizerFor(const std::vector<Example>& examples) {
    return ScriptCensus(examples).tokenizer();
}

std::optional<std::string> bleuTokenizerAdvice(const std::vector<Example>& examples,
                                               std::optional<BleuTokenizer> asked) {
    const ScriptCensus census(examples);
    const auto suitable = census.tokenizer();
    const bool isChinese = suitable == BleuTokenizer::Chinese;
    if (suitable == BleuTokenizer::Standard || asked == suitable || asked == BleuTokenizer::Character)
        return std::nullopt;
    const auto opening =
        concat("The references are mostly in ", isChinese                              ? "Chinese"
                                                : census.hangul > census.otherUnspaced ? "Korean"
                                                                                       : "a script without spaces");
    if (!asked && isChinese)
        return opening + ", so BLEU uses sacreBLEU's tokeniser 'zh'.";
    if (!asked)
        return opening +
               ", so BLEU counts characters (sacreBLEU's 'char'). That is not comparable with BLEU on the words "
               "that MeCab finds, which sacreBLEU uses for Japanese and Korean; chrF is.";
    if (census.isSegmented())
        return std::nullopt;
    return concat(opening, ", which BLEU's tokeniser '", bleuTokenizerName(*asked),
                  "' does not split into words, so BLEU means little. Use --tokenize ", bleuTokenizerName(suitable),
                  ", or go by chrF.");
}

std::optional<std::string> tokenizedTextAdvice(const std::vector<Example>& examples, bool areTextsTranslations) {
    // As in sacreBLEU. In a smaller set, most of the lines are enough.
    constexpr std::ptrdiff_t manyLines = 100, fewLines = 10;
    const auto isTokenized = [](const std::string& line) { return line.ends_with(" ."); };
    const auto lines = std::ranges::count_if(examples, [&](const Example& example) {
        return std::ranges::any_of(example.references, isTokenized) ||
               (areTextsTranslations && isTokenized(example.text));
    });
    if (lines < std::clamp(std::ssize(examples) / 2, fewLines, manyLines))
        return std::nullopt;
    return concat(lines, " lines end in a space and a full stop, so the ",
                  areTextsTranslations ? "texts" : "references",
                  " seem to be tokenised. BLEU compares with published scores only on text as it is written.");
}

} // namespace headscope
