#include "engine/task/chrf.h"

#include "engine/core/errors.h"
#include "engine/core/utf8.h"
#include "engine/task/ngrams.h"
#include "engine/text/unicode.h"

namespace headscope {
namespace {

constexpr std::size_t highestCharacterOrder = 6;
constexpr double betaSquared = 4;

std::u32string withoutSpaces(const std::string& sentence) {
    auto characters = decodeUtf8(sentence);
    std::erase_if(characters, isPythonSpace);
    return characters;
}

ChrfCounts countAgainst(const std::u32string& output, const std::u32string& reference) {
    ChrfCounts counts;
    const auto ownWindows = windowsOf(output, highestCharacterOrder),
               wantedWindows = windowsOf(reference, highestCharacterOrder);
    for (std::size_t order = 0; order < highestCharacterOrder; ++order) {
        const auto produced = ngramsOf(ownWindows, order + 1);
        const auto wanted = ngramsOf(wantedWindows, order + 1);
        counts.values[3 * order] = wanted.empty() ? 0 : std::ssize(produced);
        counts.values[3 * order + 1] = std::ssize(wanted);
        counts.values[3 * order + 2] = countMatches(produced, wanted);
    }
    return counts;
}

} // namespace

ChrfCounts countChrf(const std::string& hypothesis, const std::vector<std::string>& references) {
    const auto output = withoutSpaces(hypothesis);
    std::vector<ChrfCounts> candidates;
    candidates.reserve(references.size());
    for (const auto& reference : references)
        candidates.push_back(countAgainst(output, withoutSpaces(reference)));
    return *std::ranges::max_element(candidates, {}, chrfScore);
}

double chrfScore(const ChrfCounts& counts) {
    const auto count = [&counts](std::size_t index) { return static_cast<double>(counts.values[index]); };
    double precision = 0;
    double recall = 0;
    int orders = 0;
    for (std::size_t order = 0; order < highestCharacterOrder; ++order) {
        if (count(3 * order) > 0 && count(3 * order + 1) > 0) {
            precision += count(3 * order + 2) / count(3 * order);
            recall += count(3 * order + 2) / count(3 * order + 1);
            ++orders;
        }
    }
    if (precision + recall == 0)
        return 0;
    precision /= orders;
    recall /= orders;
    return 100 * ((1 + betaSquared) * precision * recall / (betaSquared * precision + recall));
}

std::string chrfSignature(std::size_t references) {
    return concat("nrefs:", references, "|case:mixed|eff:yes|nc:6|nw:0|space:no");
}

} // namespace headscope
