#include "engine/task/bleu.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/io/utf8.h"
#include "engine/task/ngrams.h"
#include "engine/text/unicode.h"

#include <cmath>
#include <map>

namespace headscope {
namespace {

constexpr std::size_t highestOrder = 4;

bool isDigit(char32_t point) {
    return point >= U'0' && point <= U'9';
}

bool isPeriodOrComma(char32_t point) {
    return point == U'.' || point == U',';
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

std::vector<std::u32string> tokenize13a(const std::string& sentence) {
    auto plain = encodeUtf8(withoutTrailing(decodeUtf8(sentence), isPythonSpace));
    for (const auto& [from, to] :
         {std::pair{"<skipped>", ""}, {"-\n", ""}, {"&quot;", "\""}, {"&amp;", "&"}, {"&lt;", "<"}, {"&gt;", ">"}})
        plain = replaceAll(std::move(plain), from, to);
    std::u32string text;
    for (const char32_t point : decodeUtf8(' ' + plain + ' ')) {
        if (isAsciiPunctuation(point) && !isPeriodOrComma(point) && point != U'\'' && point != U'-')
            text += {U' ', point, U' '};
        else
            text += point;
    }
    text =
        isolateInPairs(text, 1, [](char32_t left, char32_t right) { return !isDigit(left) && isPeriodOrComma(right); });
    text =
        isolateInPairs(text, 0, [](char32_t left, char32_t right) { return isPeriodOrComma(left) && !isDigit(right); });
    text = isolateInPairs(text, 1, [](char32_t left, char32_t right) { return isDigit(left) && right == U'-'; });
    return splitWords(text, isPythonSpace);
}

} // namespace

BleuCounts countBleu(const std::string& hypothesis, const std::vector<std::string>& references) {
    std::map<std::u32string, char32_t> numbers;
    const auto numberedWords = [&numbers](const std::string& sentence) {
        std::u32string words;
        for (const auto& word : tokenize13a(sentence))
            words += numbers.try_emplace(word, static_cast<char32_t>(numbers.size())).first->second;
        return words;
    };
    const auto output = numberedWords(hypothesis);
    std::vector<std::u32string> wanted;
    std::ranges::transform(references, std::back_inserter(wanted), numberedWords);

    BleuCounts counts;
    counts.values[0] = std::ssize(output);
    counts.values[1] = std::ssize(*std::ranges::min_element(wanted, {}, [&output](const std::u32string& reference) {
        return std::pair(std::abs(std::ssize(reference) - std::ssize(output)), reference.size());
    }));
    for (std::size_t order = 1; order <= highestOrder; ++order) {
        Ngrams allowed;
        for (const auto& reference : wanted) {
            Ngrams merged;
            std::ranges::set_union(allowed, ngramsOf(reference, order), std::back_inserter(merged));
            allowed = std::move(merged);
        }
        const auto produced = ngramsOf(output, order);
        counts.values[2 * order] = countMatches(produced, allowed);
        counts.values[2 * order + 1] = std::ssize(produced);
    }
    return counts;
}

double bleuScore(const BleuCounts& counts) {
    const auto count = [&counts](std::size_t index) { return static_cast<double>(counts.values[index]); };
    if (count(2) == 0)
        return 0;
    double logPrecisions = 0;
    double smoothedMatches = 1;
    for (std::size_t order = 1; order <= highestOrder; ++order) {
        if (count(2 * order + 1) == 0)
            return 0;
        if (count(2 * order) == 0)
            smoothedMatches /= 2;
        logPrecisions += std::log((count(2 * order) > 0 ? count(2 * order) : smoothedMatches) / count(2 * order + 1));
    }
    const double logBrevity = std::min(0.0, 1 - count(1) / count(0));
    return 100 * std::exp(logBrevity + logPrecisions / highestOrder);
}

std::optional<double> lengthRatio(const BleuCounts& counts) {
    if (counts.values[1] == 0)
        return std::nullopt;
    return static_cast<double>(counts.values[0]) / static_cast<double>(counts.values[1]);
}

std::string bleuSignature(std::size_t references) {
    return concat("nrefs:", references, "|case:mixed|eff:no|tok:13a|smooth:exp");
}

} // namespace headscope
