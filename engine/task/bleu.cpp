#include "engine/task/bleu.h"

#include "engine/core/errors.h"
#include "engine/task/ngrams.h"

#include <cmath>
#include <map>

namespace headscope {
namespace {

constexpr std::size_t highestOrder = 4;

} // namespace

BleuCounts countBleu(const std::string& hypothesis, const std::vector<std::string>& references,
                     BleuTokenizer tokenizer) {
    std::map<std::u32string, char32_t> numbers;
    const auto numberedWords = [&](const std::string& sentence) {
        std::u32string words;
        for (const auto& word : tokenizeForBleu(sentence, tokenizer))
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
    const auto ownWindows = windowsOf(output, highestOrder);
    std::vector<Ngrams> wantedWindows(wanted.size());
    std::ranges::transform(wanted, wantedWindows.begin(),
                           [](const std::u32string& reference) { return windowsOf(reference, highestOrder); });
    for (std::size_t order = 1; order <= highestOrder; ++order) {
        Ngrams allowed;
        for (const auto& reference : wantedWindows) {
            Ngrams merged;
            std::ranges::set_union(allowed, ngramsOf(reference, order), std::back_inserter(merged));
            allowed = std::move(merged);
        }
        const auto produced = ngramsOf(ownWindows, order);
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

std::string bleuSignature(std::size_t references, BleuTokenizer tokenizer) {
    return concat("nrefs:", references, "|case:mixed|eff:no|tok:", bleuTokenizerName(tokenizer), "|smooth:exp");
}

} // namespace headscope
