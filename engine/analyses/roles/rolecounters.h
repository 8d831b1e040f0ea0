#pragma once

#include "engine/analyses/roles/rolereport.h"

#include <functional>
#include <span>
#include <unordered_map>

/// The role tests as arithmetic on attention weights. They know neither the model nor the tokenizer.
namespace headscope {

/// A sequence as one stack reads it.
struct Passage {
    std::vector<std::int64_t> ids;
    /// False for the tokens that are left out, as queries and as keys.
    std::vector<bool> isCounted;
    bool isCausal = false;
    /// The tokens as examples show them.
    std::shared_ptr<const std::vector<std::string>> shown;

    int size() const { return static_cast<int>(ids.size()); }
    /// Whether the key exists, is counted, and is in the query's sight.
    bool offers(int query, int key) const {
        return key >= 0 && key < size() && isCounted[key] && (!isCausal || key <= query);
    }
    int keysOffered(int query) const;
};

/// One head's self-attention on a passage, a row per query.
struct HeadWeights {
    HeadId head;
    /// A row lasts until the next is asked for, of any head. Ascending queries are the fastest.
    std::function<std::span<const float>(int query)> row;
};

/// The counted position with the largest weight, the first among equals. None if no counted one has any.
std::optional<int> largestCounted(std::span<const float> weights, const std::vector<bool>& isCounted);

/// Counts one head's cases in one test, and keeps the first few hits and the first miss, each of another sentence.
struct HitTally {
    std::int64_t cases = 0;
    std::int64_t hits = 0;
    std::vector<RoleExample> examples;

    /// A case in which the head looked nowhere is a miss.
    void add(RoleExample sought, std::optional<int> attended);
    double rate() const { return static_cast<double>(hits) / static_cast<double>(cases); }
};

/// Whether there are enough cases, and the score is at least the threshold, rounding apart.
bool reachesThreshold(const RoleScore& test);

/// How often a query's largest weight lands at each offset, among the queries for which that offset exists.
class PositionCounter {
public:
    static constexpr int reach = 10;
    static constexpr double threshold = 0.9;

    void add(const Passage& passage, const std::vector<HeadWeights>& heads);
    void addTo(RoleReport& report) const;

private:
    using ByOffset = std::array<std::int64_t, 2 * reach + 1>;
    struct Tally {
        ByOffset hits{};
        ByOffset cases{};
        std::int64_t queries = 0;
        double chance = 0;
        double leftOut = 0;
        std::vector<RoleExample> examples;
    };

    std::map<HeadId, Tally> m_tallies;
};

/// Orders a vocabulary by its counts in a text.
class TokenCounts {
public:
    static constexpr std::size_t commonTokens = 500;

    void add(std::span<const std::int64_t> ids);
    std::int64_t total() const { return m_total; }
    /// Among equal counts a higher id is rarer, as vocabularies list their common pieces first.
    bool isRarer(std::int64_t id, std::int64_t other) const;
    std::set<std::int64_t> commonest() const;

private:
    std::unordered_map<std::int64_t, std::int64_t> m_counts;
    std::int64_t m_total = 0;
};

/// How often the token that gets the most attention over all queries is one of its sentence's two rarest.
class RareWordCounter {
public:
    static constexpr double threshold = 0.5;
    /// In very short sentences, chance alone would pass the threshold.
    static constexpr double leadOverChance = 0.1;

    explicit RareWordCounter(TokenCounts counts) : m_counts(std::move(counts)), m_common(m_counts.commonest()) {}

    void add(const Passage& passage, const std::vector<HeadWeights>& heads);
    void addTo(RoleReport& report) const;

private:
    struct Tally {
        HitTally twoRarest;
        std::int64_t rarestHits = 0;
        double chance = 0;
    };

    TokenCounts m_counts;
    std::set<std::int64_t> m_common;
    std::map<HeadId, Tally> m_tallies;
};

/// The mean attention from a repeated token to the one after its earlier occurrence.
class InductionCounter {
public:
    static constexpr double threshold = 0.4;

    /// The passage ends in `period` different tokens, twice.
    void add(const Passage& passage, int period, const std::vector<HeadWeights>& heads);
    /// Those above the threshold.
    std::set<HeadId> matchingHeads() const;
    /// `alone` has counted again with those heads' outputs zeroed. A head that fails there only follows what earlier
    /// ones predict, as a name mover does, and has no role.
    void addTo(RoleReport& report, const InductionCounter& alone) const;

private:
    struct Tally {
        std::int64_t queries = 0;
        double attention = 0;
        double chance = 0;
        double leftOut = 0;
        std::vector<RoleExample> examples;
    };

    std::map<HeadId, Tally> m_tallies;
};

} // namespace headscope
