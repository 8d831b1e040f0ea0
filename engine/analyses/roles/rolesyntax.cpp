#include "engine/analyses/roles/rolesyntax.h"

#include <algorithm>

namespace headscope {
namespace {

/// For each word, its partners.
using Partners = std::map<int, std::vector<int>>;

std::shared_ptr<const std::vector<std::string>> shownWords(const ParsedSentence& parse) {
    std::vector<std::string> words(parse.words.size());
    for (std::size_t word = 0; word < words.size(); ++word) {
        const auto end = word + 1 < words.size() ? parse.words[word + 1].begin : parse.text.size();
        words[word] = parse.text.substr(parse.words[word].begin, end - parse.words[word].begin);
    }
    return std::make_shared<const std::vector<std::string>>(std::move(words));
}

/// A passage's counted tokens, grouped into words.
class Words {
public:
    Words(const Passage& passage, const std::vector<int>& wordOfToken, std::size_t count)
        : m_passage(passage), m_wordOfToken(wordOfToken), m_hasTokens(count) {
        for (int token = 0; token < passage.size(); ++token)
            if (passage.isCounted[token])
                m_hasTokens[wordOfToken[token]] = true;
    }

    bool canAttend(int from, int to) const {
        return m_hasTokens[from] && m_hasTokens[to] && (!m_passage.isCausal || to < from);
    }

    /// Clark et al. sum over a key's pieces and average over a query's; a sum has its largest in the same place.
    std::optional<int> mostAttended(const HeadWeights& head, int word) const {
        const int size = m_passage.size();
        std::vector<float> sums(m_hasTokens.size());
        for (int query = 0; query < size; ++query) {
            if (!m_passage.isCounted[query] || m_wordOfToken[query] != word)
                continue;
            const auto row = head.row(query);
            for (int key = 0; key < size; ++key)
                if (m_passage.isCounted[key])
                    sums[m_wordOfToken[key]] += row[key];
        }
        return largestCounted(sums, m_hasTokens);
    }

private:
    const Passage& m_passage;
    const std::vector<int>& m_wordOfToken;
    std::vector<bool> m_hasTokens;
};

bool pointsToGovernor(std::size_t test) {
    return test % 2 == 0;
}

Partners partnersIn(std::size_t test, const ParsedSentence& parse, const Words& words) {
    Partners partners;
    for (const auto& [dependent, governor, relation] : parse.dependencies) {
        const int from = pointsToGovernor(test) ? dependent : governor;
        const int to = pointsToGovernor(test) ? governor : dependent;
        if (relation == SyntaxCounter::relations[test / 2] && words.canAttend(from, to) &&
            std::ranges::count(partners[from], to) == 0)
            partners[from].push_back(to);
    }
    return partners;
}

} // namespace

void SyntaxCounter::add(const Passage& passage, const ParsedSentence& parse, const std::vector<int>& wordOfToken,
                        const std::vector<HeadWeights>& heads) {
    const Words words(passage, wordOfToken, parse.words.size());
    const auto shown = shownWords(parse);
    for (std::size_t index = 0; index < m_tests.size(); ++index) {
        auto& test = m_tests[index];
        for (const auto& [word, partners] : partnersIn(index, parse, words)) {
            for (const int partner : partners)
                ++test.offsets[partner - word];
            for (const auto& head : heads)
                test.tallies[head.head].add({shown, word, 0, partners}, words.mostAttended(head, word));
        }
    }
}

void SyntaxCounter::addTo(RoleReport& report) const {
    for (std::size_t index = 0; index < m_tests.size(); ++index) {
        const auto& [offsets, tallies] = m_tests[index];
        const auto commonest = std::ranges::max_element(offsets, {}, [](const auto& at) { return at.second; });
        for (const auto& [head, tally] : tallies) {
            const double baseline = static_cast<double>(commonest->second) / static_cast<double>(tally.cases);
            RoleScore test{.head = head,
                           .role = Role::Syntactic,
                           .detail = std::string(relations[index / 2]) +
                                     (pointsToGovernor(index) ? " to governor" : " to dependent"),
                           .score = tally.rate(),
                           .baseline = baseline,
                           .threshold = m_margin.above(baseline),
                           .cases = tally.cases,
                           .baselineOffset = commonest->first,
                           .examples = tally.examples};
            test.hasRole = reachesThreshold(test) && test.score > baseline;
            report.scores.push_back(std::move(test));
        }
    }
}

} // namespace headscope
