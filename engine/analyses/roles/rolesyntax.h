#pragma once

#include "engine/analyses/roles/rolecounters.h"
#include "engine/data/conllu.h"

namespace headscope {

/// How often the word that a word attends to most is its partner in a dependency, in each direction.
class SyntaxCounter {
public:
    static constexpr std::array<std::string_view, 4> relations{"nsubj", "obj", "amod", "advmod"};

    explicit SyntaxCounter(Margin margin) : m_margin(margin) {}

    /// `wordOfToken` has an entry for each of the passage's tokens; those of left-out tokens are not read.
    void add(const Passage& passage, const ParsedSentence& parse, const std::vector<int>& wordOfToken,
             const std::vector<HeadWeights>& heads);
    void addTo(RoleReport& report) const;

private:
    /// One relation in one direction.
    struct Test {
        /// The cases in which a partner stands so many words away.
        std::map<int, std::int64_t> offsets;
        std::map<HeadId, HitTally> tallies;
    };

    Margin m_margin;
    /// For each relation, from the dependent to its governor, and then back.
    std::array<Test, 2 * relations.size()> m_tests;
};

} // namespace headscope
