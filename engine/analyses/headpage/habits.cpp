#include "engine/analyses/headpage/habits.h"

#include "engine/circuit/headwise.h"
#include "engine/model/attention/attentionweights.h"
#include "engine/probe/analysisbatch.h"
#include "engine/probe/tracedbatch.h"
#include "engine/study/context.h"

#include <bit>
#include <fmt/format.h>
#include <numeric>

namespace headscope {
namespace {

constexpr int peakBins = 10;
constexpr int listedTokens = 12;
constexpr int looksPerQuery = 8;
constexpr double faintestLook = 0.01;

/// One example's tokens on both sides of a head.
struct Sides {
    int example = 0;
    Texts queries;
    Texts keys;
    /// Heads park their attention on the first position and on special tokens, which so say little.
    std::vector<bool> isTelling;
    bool isCross = false;
};

/// Each query's largest weights, the largest first.
using Looks = std::vector<std::vector<std::pair<float, int>>>;

/// The positions near these, with -1 for each gap.
std::vector<int> positionsAround(const std::vector<int>& centres, int size) {
    constexpr int before = 24, after = 6;
    std::vector<int> shown;
    for (int position = 0; position < size; ++position) {
        const auto isNear = [position](int centre) {
            return position >= centre - before && position <= centre + after;
        };
        if (position == 0 || std::ranges::any_of(centres, isNear))
            shown.push_back(position);
        else if (shown.back() >= 0)
            shown.push_back(-1);
    }
    return shown;
}

Excerpt excerptOf(const Sides& sides, const Looks& looks, Excerpt::Look peak) {
    const auto queries = positionsAround(sides.isCross ? std::vector{peak.query} : std::vector{peak.query, peak.key},
                                         static_cast<int>(sides.queries.size()));
    const auto keys = sides.isCross ? positionsAround({peak.key}, static_cast<int>(sides.keys.size())) : queries;
    const auto tokensAt = [](const std::vector<int>& positions, const Texts& tokens) {
        Texts shown;
        for (const int position : positions)
            shown.push_back(position < 0 ? "…" : tokens[position]);
        return shown;
    };
    const auto placeIn = [](const std::vector<int>& positions, int position) {
        return static_cast<int>(std::ranges::find(positions, position) - positions.begin());
    };
    Excerpt excerpt{concat("Example ", sides.example + 1), tokensAt(queries, sides.queries),
                    sides.isCross ? tokensAt(keys, sides.keys) : Texts()};
    excerpt.peak = {placeIn(queries, peak.query), placeIn(keys, peak.key), peak.weight};
    for (int query = 0; query < std::ssize(queries); ++query)
        for (const auto& [weight, key] : queries[query] < 0 ? Looks::value_type() : looks[queries[query]])
            if (placeIn(keys, key) < std::ssize(keys))
                excerpt.looks.push_back({query, placeIn(keys, key), weight});
    return excerpt;
}

Bars commonest(const std::map<std::string, double>& weights, double total, const std::string& scale) {
    Bars bars{scale};
    for (const auto& [token, weight] : weights)
        bars.bars.push_back({token, weight / total});
    std::ranges::stable_sort(bars.bars, std::greater(), &Bars::Bar::value);
    bars.bars.resize(std::min<std::size_t>(bars.bars.size(), listedTokens));
    return bars;
}

class HabitCounter {
public:
    void add(const Sides& sides, const AttentionWeights& weights, std::size_t sentence, std::int64_t head) {
        const auto keys = sides.keys.size();
        Looks looks;
        Excerpt::Look peak;
        while (looks.size() < sides.queries.size()) {
            const auto block = toFloats(weights.block(sentence, std::ssize(looks), head));
            for (auto rows = std::span(block); !rows.empty(); rows = rows.subspan(keys)) {
                const auto query = static_cast<int>(looks.size());
                looks.push_back(addRow(sides, query, rows.first(keys)));
                for (const auto& [weight, key] : looks.back())
                    if (sides.isTelling[key] && weight > peak.weight)
                        peak = {query, key, weight};
            }
        }
        m_excerpts.push_back(excerptOf(sides, looks, peak));
    }

    HeadHabits habits(bool isCross) && {
        const double queries = std::max(1.0, m_queries);
        HeadHabits habits{{{"entropy", m_entropy / queries, "Of its attention, in nats"},
                           {"parked attention", 1 - m_telling / queries, "On the first position and special tokens"}}};
        if (!isCross) {
            habits.facts.push_back({"self-attention", m_byDistance[0] / queries, "On the query's own token"});
            habits.facts.push_back({"mean distance",
                                    m_telling > 0 ? std::optional(m_distance / m_telling) : std::nullopt,
                                    "In tokens, of what is not parked"});
            habits.distances = distances(queries);
        }
        habits.peaks.scale = "share of queries";
        for (int bin = 0; bin < peakBins; ++bin)
            habits.peaks.bars.push_back({fmt::format("{:.1f} to {:.1f}", 1.0 * bin / peakBins, (bin + 1.0) / peakBins),
                                         m_peaks.at(bin) / queries});
        habits.queryTokens = commonest(m_byQuery, m_telling, "share of attention");
        habits.keyTokens = commonest(m_byKey, m_telling, "share of attention");
        habits.excerpts = chosenExcerpts();
        return habits;
    }

private:
    /// 0, 1, 2 and 3, 4 to 7 and so on. Negative for later keys.
    static int binOf(int distance) {
        const auto bin = static_cast<int>(std::bit_width(static_cast<unsigned>(std::abs(distance))));
        return distance < 0 ? -bin : bin;
    }

    Looks::value_type addRow(const Sides& sides, int query, std::span<const float> row) {
        Looks::value_type largest;
        double peak = 0;
        for (int key = 0; key < std::ssize(row); ++key) {
            const float weight = row[key];
            if (weight <= 0)
                continue;
            m_entropy -= weight * std::log(weight);
            if (weight >= faintestLook)
                largest.emplace_back(weight, key);
            if (!sides.isTelling[key])
                continue;
            peak = std::max<double>(peak, weight);
            m_telling += weight;
            m_distance += 1.0 * weight * std::abs(query - key);
            m_byDistance[binOf(query - key)] += weight;
            // The faint weights of a long text are very many, and say nothing about tokens.
            if (weight >= faintestLook) {
                m_byQuery[sides.queries[query]] += weight;
                m_byKey[sides.keys[key]] += weight;
            }
        }
        ++m_queries;
        ++m_peaks.at(std::min(peakBins - 1, static_cast<int>(peak * peakBins)));
        std::ranges::sort(largest, std::greater());
        largest.resize(std::min<std::size_t>(largest.size(), looksPerQuery));
        return largest;
    }

    Bars distances(double queries) const {
        Bars bars{"share of attention"};
        for (const auto& [bin, weight] : m_byDistance) {
            const int nearest = (1 << std::abs(bin)) / 2, farthest = (1 << std::abs(bin)) - 1;
            const auto range = nearest == farthest ? concat(nearest) : concat(nearest, " to ", farthest);
            bars.bars.push_back({bin == 0 ? "itself" : range + (bin < 0 ? " ahead" : " back"), weight / queries});
        }
        bars.bars.push_back({"parked", 1 - m_telling / queries});
        return bars;
    }

    Excerpts chosenExcerpts() {
        constexpr std::size_t fifths = 5, fromTheTop = 10, fromEachOther = 3;
        std::ranges::stable_sort(m_excerpts, std::greater(), [](const Excerpt& one) { return one.peak.weight; });
        Excerpts chosen;
        for (std::size_t rank = 0; rank < m_excerpts.size(); ++rank) {
            const auto fifth = rank * fifths / m_excerpts.size();
            if (rank < fromTheTop || rank - (fifth * m_excerpts.size() + fifths - 1) / fifths < fromEachOther)
                chosen.emplace_back(m_excerpts[rank]).heading += concat(", rank ", rank + 1, " of ", m_excerpts.size());
        }
        return chosen;
    }

    double m_queries = 0;
    double m_entropy = 0;
    double m_telling = 0;
    double m_distance = 0;
    std::map<int, double> m_byDistance;
    std::array<double, peakBins> m_peaks{};
    std::map<std::string, double> m_byQuery;
    std::map<std::string, double> m_byKey;
    Excerpts m_excerpts;
};

Sides sidesOf(const ForcedBatch& batch, std::size_t sentence, const EncodedExample& example, AttentionKind kind,
              const Tokenizer& tokenizer) {
    const auto tokensOf = [&](const TokenBatch& tokens) {
        const auto first = tokens.ids.begin() + tokens.spans[sentence].firstQuery;
        return tokenizer.shownPieces({first, first + tokens.spans[sentence].queries},
                                     &tokens == &batch.sources ? Side::Source : Side::Target);
    };
    const bool readsSource = kind == AttentionKind::Cross || kind == batch.model.architecture.inputKind();
    Sides sides{example.index, tokensOf(batch.queriesOf(kind)),
                tokensOf(readsSource ? batch.sources : batch.decoderInputs),
                readsSource ? example.source.isContent : std::vector<bool>(), kind == AttentionKind::Cross};
    sides.isTelling.resize(sides.keys.size(), true);
    if (kind == AttentionKind::Decoder)
        sides.isTelling.front() = false;
    return sides;
}

} // namespace

Steps watchHead(HeadPageAnalysis& page, Context& context) {
    const auto& workspace = *page.subject.set;
    const auto head = page.head();
    const Variant variant(workspace.model());
    const auto examples =
        std::span(workspace.corpus()).first(std::min<std::size_t>(page.sample, workspace.corpus().size()));
    std::vector<Item> items(examples.size());
    std::ranges::transform(examples, items.begin(), itemOf);
    const bool readsInput = head.layer.kind == variant.model().architecture.inputKind();
    HabitCounter counter;
    for (std::size_t done = 0; done < items.size();) {
        const ForcedBatch batch(variant.model(), analysisBatch(std::span(items).subspan(done), workspace.budget(),
                                                               StepBudget::Work::Inference));
        const auto watch = [&](BranchTrace& branch) {
            if (branch.attention->id != head.layer)
                return;
            const AttentionWeights weights(branch.projected, branch.plan);
            for (std::size_t sentence = 0; sentence < batch.ends.size(); ++sentence)
                counter.add(sidesOf(batch, sentence, examples[done + sentence], head.layer.kind,
                                    workspace.encoder().tokenizer()),
                            weights, sentence, indexOf(head, *branch.attention));
        };
        const Edits watching{.projected = watch};
        const Pass pass{.variant = variant, .cancellation = context.cancellation(), .edits = &watching};
        const StackOptions upToHead{.endLayer = head.layer.index + 1};
        requireFinite(readsInput ? encode(batch.sources, pass, upToHead)
                                 : batch.finalStates(encode(batch.sources, pass), pass, upToHead));
        done += batch.ends.size();
        co_yield Steps::pause;
    }
    page.habits =
        std::make_shared<const HeadHabits>(std::move(counter).habits(head.layer.kind == AttentionKind::Cross));
}

} // namespace headscope
