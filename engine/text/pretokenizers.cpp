#include "engine/core/strings.h"
#include "engine/text/bytes.h"
#include "engine/text/characters.h"
#include "engine/text/pattern.h"
#include "engine/text/stages.h"

namespace headscope {
namespace {

/// What becomes of the delimiters at which a word is cut.
enum class Delimiters { Removed, Isolated, MergedWithPrevious, MergedWithNext, Contiguous };

Delimiters readDelimiters(const Config& behaviour) {
    for (const auto& [name, delimiters] : {std::pair{"Removed", Delimiters::Removed},
                                           {"Isolated", Delimiters::Isolated},
                                           {"MergedWithPrevious", Delimiters::MergedWithPrevious},
                                           {"MergedWithNext", Delimiters::MergedWithNext},
                                           {"Contiguous", Delimiters::Contiguous}})
        if (behaviour.text("Isolated") == name)
            return delimiters;
    behaviour.reject("is not supported");
}

struct Cutter {
    Words operator()(const Words& words) const {
        Words parts;
        for (const auto& word : words)
            cut(word, parts);
        std::erase_if(parts, [](const TextSpan& part) { return part.text.empty(); });
        return parts;
    }

    void cut(const TextSpan& word, Words& parts) const {
        std::size_t start = 0;
        std::optional<bool> followsDelimiter;
        const auto takeUpTo = [&](std::size_t end, bool isDelimiter) {
            const auto text = std::string_view(word.text).substr(start, end - start);
            if (followsDelimiter && joins(*followsDelimiter, isDelimiter))
                parts.back().text += text;
            else if (!isDelimiter || delimiters != Delimiters::Removed)
                parts.push_back({std::string(text), word.startsText && start == 0});
            followsDelimiter = isDelimiter;
            start = end;
        };
        for (const auto& match : pattern(word.text)) {
            if (start < match.start)
                takeUpTo(match.start, isInverted);
            takeUpTo(match.end, !isInverted);
        }
        if (start < word.text.size())
            takeUpTo(word.text.size(), isInverted);
    }

    bool joins(bool followsDelimiter, bool isDelimiter) const {
        return (delimiters == Delimiters::MergedWithPrevious && isDelimiter && !followsDelimiter) ||
               (delimiters == Delimiters::MergedWithNext && !isDelimiter && followsDelimiter) ||
               (delimiters == Delimiters::Contiguous && isDelimiter == followsDelimiter);
    }

    Pattern pattern;
    Delimiters delimiters = Delimiters::Isolated;
    bool isInverted = false; ///< The delimiters are what the pattern does not match.
};

PreTokenizer byteLevel(const Config& stage) {
    const Cutter gpt2Words{
        regexPattern(R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)")};
    return
        [gpt2Words, addsSpace = stage["add_prefix_space"].flag(), cuts = stage["use_regex"].flag(true)](Words words) {
            for (auto& word : words)
                if (addsSpace && !word.text.starts_with(' '))
                    word.text.insert(0, " ");
            if (cuts)
                words = gpt2Words(words);
            for (auto& word : words)
                word.text = spellBytes(word.text);
            return words;
        };
}

PreTokenizer metaspace(const Config& stage) {
    const auto mark = readCharacter(stage["replacement"]);
    const Cutter beforeMarks{literalPattern(mark), Delimiters::MergedWithNext};
    return [mark, beforeMarks, scheme = readPrependScheme(stage), cuts = stage["split"].flag(true)](Words words) {
        for (auto& word : words) {
            word.text = replaceAll(word.text, " ", mark);
            const bool isMarked =
                scheme == PrependScheme::Always || (scheme == PrependScheme::First && word.startsText);
            if (isMarked && !word.text.starts_with(mark))
                word.text.insert(0, mark);
        }
        return cuts ? beforeMarks(words) : words;
    };
}

PreTokenizer preTokenizerOf(const Config& stage) {
    const auto type = stage["type"].text();
    Cutter atSpaces{characterPattern(isWhiteSpace), Delimiters::Removed};
    const auto atSpacesAnd = [&atSpaces](const Cutter& next) {
        return [atSpaces, next](const Words& words) { return next(atSpaces(words)); };
    };
    if (type == "ByteLevel")
        return byteLevel(stage);
    if (type == "Metaspace")
        return metaspace(stage);
    if (type == "Split")
        return Cutter{readPattern(stage["pattern"]), readDelimiters(stage["behavior"]), stage["invert"].flag(false)};
    if (type == "WhitespaceSplit")
        return atSpaces;
    if (type == "Whitespace")
        return atSpacesAnd({characterPattern(isWordCharacter), Delimiters::Contiguous});
    if (type == "BertPreTokenizer")
        return atSpacesAnd({characterPattern(splitsAsPunctuation)});
    if (type == "Punctuation")
        return Cutter{characterPattern(splitsAsPunctuation), readDelimiters(stage["behavior"])};
    if (type == "Digits")
        return Cutter{characterPattern(isNumeric),
                      stage["individual_digits"].flag() ? Delimiters::Isolated : Delimiters::Contiguous};
    stage["type"].reject("is a pre-tokenizer that Headscope does not support");
}

} // namespace

PreTokenizer readPreTokenizer(const Config& description) {
    return chain(stagesOf(description, "pretokenizers"), preTokenizerOf);
}

} // namespace headscope
