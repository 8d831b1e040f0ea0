#include "engine/analyses/roles/rolecounters.h"

#include <algorithm>

namespace headscope {
namespace {

constexpr std::ptrdiff_t shownHits = 3;
constexpr double rounding = 1e-9;

double share(double part, std::int64_t whole) {
    return part / static_cast<double>(whole);
}

/// Strictly, where reachesThreshold() takes equality.
bool exceedsThreshold(const RoleScore& test) {
    return test.cases >= RoleScore::fewestCases && test.score > test.threshold + rounding;
}

double attentionLeftOut(std::span<const float> row, const Passage& passage) {
    double sum = 0;
    for (int key = 0; key < passage.size(); ++key)
        sum += passage.isCounted[key] ? 0 : row[key];
    return sum;
}

std::vector<float> sumOverQueries(const HeadWeights& head, const Passage& passage) {
    std::vector<float> sums(passage.size());
    for (int query = 0; query < passage.size(); ++query)
        if (passage.isCounted[query])
            std::ranges::transform(sums, head.row(query), sums.begin(), std::plus());
    return sums;
}

} // namespace

int Passage::keysOffered(int query) const {
    return static_cast<int>(std::count(isCounted.begin(), isCounted.begin() + (isCausal ? query + 1 : size()), true));
}

std::optional<int> largestCounted(std::span<const float> weights, const std::vector<bool>& isCounted) {
    std::optional<int> best;
    float largest = 0;
    for (int key = 0; key < std::ssize(weights); ++key) {
        if (weights[key] > largest && isCounted[key]) {
            largest = weights[key];
            best = key;
        }
    }
    return best;
}

void HitTally::add(RoleExample sought, std::optional<int> attended) {
    ++cases;
    if (!attended)
        return;
    sought.attended = *attended;
    const bool isHit = sought.isHit();
    hits += isHit ? 1 : 0;
    if (std::ranges::count(examples, isHit, &RoleExample::isHit) < (isHit ? shownHits : 1) &&
        std::ranges::count(examples, sought.words, &RoleExample::words) == 0)
        examples.insert(isHit ? std::ranges::find(examples, false, &RoleExample::isHit) : examples.end(),
                        std::move(sought));
}

bool reachesThreshold(const RoleScore& test) {
    return test.cases >= RoleScore::fewestCases && test.score >= test.threshold - rounding;
}

void PositionCounter::add(const Passage& passage, const std::vector<HeadWeights>& heads) {
    std::vector<int> queries;
    ByOffset cases{};
    double chance = 0;
    for (int query = 0; query < passage.size(); ++query) {
        // With a single key there is no choice to judge.
        if (!passage.isCounted[query] || passage.keysOffered(query) < 2)
            continue;
        queries.push_back(query);
        chance += 1.0 / passage.keysOffered(query);
        for (int offset = -reach; offset <= reach; ++offset)
            cases[reach + offset] += passage.offers(query, query + offset) ? 1 : 0;
    }
    if (queries.empty())
        return;
    for (const auto& head : heads) {
        auto& tally = m_tallies[head.head];
        tally.queries += std::ssize(queries);
        tally.chance += chance;
        std::ranges::transform(tally.cases, cases, tally.cases.begin(), std::plus());
        for (const int query : queries) {
            const auto row = head.row(query);
            tally.leftOut += attentionLeftOut(row, passage);
            const auto key = largestCounted(row, passage.isCounted);
            if (key && std::abs(*key - query) <= reach)
                ++tally.hits[reach + *key - query];
            if (key && query == queries[queries.size() / 2] && std::ssize(tally.examples) <= shownHits)
                tally.examples.push_back({passage.shown, query, *key});
        }
    }
}

void PositionCounter::addTo(RoleReport& report) const {
    for (const auto& [head, tally] : m_tallies) {
        auto& rates = report.offsets[head];
        // An offset that few queries have would win on a handful of them.
        for (int offset = -reach; offset <= reach; ++offset)
            if (const auto cases = tally.cases[reach + offset]; 2 * cases >= tally.queries)
                rates[offset] = share(static_cast<double>(tally.hits[reach + offset]), cases);
        const auto [offset, rate] = *std::ranges::max_element(rates, {}, [](const auto& at) { return at.second; });
        RoleScore test{.head = head,
                       .role = Role::Positional,
                       .detail = (offset > 0 ? "+" : "") + std::to_string(offset),
                       .score = rate,
                       .baseline = share(tally.chance, tally.queries),
                       .threshold = threshold,
                       .cases = tally.cases[reach + offset],
                       .leftOut = share(tally.leftOut, tally.queries),
                       .examples = tally.examples};
        test.hasRole = reachesThreshold(test);
        for (auto& example : test.examples)
            if (const int key = *example.query + offset; key >= 0 && key < std::ssize(*example.words))
                example.expected = {key};
        report.scores.push_back(std::move(test));
    }
}

void TokenCounts::add(std::span<const std::int64_t> ids) {
    for (const auto id : ids)
        ++m_counts[id];
    m_total += std::ssize(ids);
}

bool TokenCounts::isRarer(std::int64_t id, std::int64_t other) const {
    const auto rank = [this](std::int64_t token) {
        const auto found = m_counts.find(token);
        return std::pair(found == m_counts.end() ? 0 : found->second, -token);
    };
    return rank(id) < rank(other);
}

std::set<std::int64_t> TokenCounts::commonest() const {
    std::vector<std::int64_t> ids(m_counts.size());
    std::ranges::transform(m_counts, ids.begin(), [](const auto& entry) { return entry.first; });
    const auto end = ids.begin() + static_cast<std::ptrdiff_t>(std::min(commonTokens, ids.size()));
    std::ranges::nth_element(ids, end, [this](std::int64_t id, std::int64_t other) { return isRarer(other, id); });
    return {ids.begin(), end};
}

void RareWordCounter::add(const Passage& passage, const std::vector<HeadWeights>& heads) {
    std::vector<std::int64_t> ids;
    for (int position = 0; position < passage.size(); ++position)
        if (passage.isCounted[position])
            ids.push_back(passage.ids[position]);
    const auto tokens = std::ssize(ids);
    std::ranges::sort(ids, [this](std::int64_t id, std::int64_t other) { return m_counts.isRarer(id, other); });
    ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
    // Of two tokens, each is one of the two rarest.
    if (ids.size() <= 2 || m_common.contains(ids.front()))
        return;
    RoleExample sought{passage.shown};
    for (int position = 0; position < passage.size(); ++position)
        if (const auto id = passage.ids[position]; passage.isCounted[position] && (id == ids[0] || id == ids[1]))
            sought.expected.push_back(position);
    for (const auto& head : heads) {
        auto& tally = m_tallies[head.head];
        const auto key = largestCounted(sumOverQueries(head, passage), passage.isCounted);
        tally.twoRarest.add(sought, key);
        tally.rarestHits += key && passage.ids[*key] == ids.front() ? 1 : 0;
        tally.chance += share(static_cast<double>(sought.expected.size()), tokens);
    }
}

void RareWordCounter::addTo(RoleReport& report) const {
    for (const auto& [head, tally] : m_tallies) {
        const auto cases = tally.twoRarest.cases;
        RoleScore test{.head = head,
                       .role = Role::RareWord,
                       .detail = "two rarest",
                       .score = tally.twoRarest.rate(),
                       .baseline = share(tally.chance, cases),
                       .threshold = std::max(threshold, share(tally.chance, cases) + leadOverChance),
                       .cases = cases,
                       .rarestScore = share(static_cast<double>(tally.rarestHits), cases),
                       .examples = tally.twoRarest.examples};
        test.hasRole = exceedsThreshold(test);
        report.scores.push_back(std::move(test));
    }
}

void InductionCounter::add(const Passage& passage, int period, const std::vector<HeadWeights>& heads) {
    const int size = passage.size();
    for (const auto& head : heads) {
        auto& tally = m_tallies[head.head];
        tally.queries += period;
        for (int query = size - period; query < size; ++query) {
            tally.attention += head.row(query)[query - period + 1];
            tally.chance += 1.0 / (query + 1);
            tally.leftOut += attentionLeftOut(head.row(query), passage);
        }
        const int query = size - 1 - period / 2;
        if (const auto key = largestCounted(head.row(query), passage.isCounted); key && tally.examples.empty())
            tally.examples.push_back({passage.shown, query, *key, {query - period + 1}});
    }
}

std::set<HeadId> InductionCounter::matchingHeads() const {
    std::set<HeadId> heads;
    for (const auto& [head, tally] : m_tallies)
        if (exceedsThreshold(
                {.score = share(tally.attention, tally.queries), .threshold = threshold, .cases = tally.queries}))
            heads.insert(head);
    return heads;
}

void InductionCounter::addTo(RoleReport& report, const InductionCounter& alone) const {
    const auto independent = alone.matchingHeads();
    for (const auto& [head, tally] : m_tallies) {
        RoleScore test{.head = head,
                       .role = Role::Induction,
                       .detail = "after the earlier copy",
                       .score = share(tally.attention, tally.queries),
                       .baseline = share(tally.chance, tally.queries),
                       .threshold = threshold,
                       .cases = tally.queries,
                       .leftOut = share(tally.leftOut, tally.queries),
                       .examples = tally.examples};
        test.hasRole = exceedsThreshold(test) && independent.contains(head);
        if (exceedsThreshold(test) && !test.hasRole)
            test.detail = "only follows earlier induction heads";
        report.scores.push_back(std::move(test));
    }
}

} // namespace headscope
