#include "engine/analyses/circuit/circuitsearch.h"

#include "engine/circuit/pathpatching.h"
#include "engine/circuit/wiredpasses.h"
#include "engine/core/shuffle.h"
#include "engine/study/context.h"
#include "engine/task/workspace.h"

#include <numeric>

namespace headscope {
namespace {

constexpr std::string_view circuitMethod = "Finding a circuit";
/// The edges that are kept beside the circuit's: so many of the strongest, and so many of each head.
constexpr int listedEdges = 1000;
constexpr int edgesPerHead = 8;
constexpr int mostCircuitEdges = 10'000;

double sumOf(const Tensor& values) {
    const auto all = finiteValues(values);
    return std::accumulate(all.begin(), all.end(), 0.0);
}

/// About three to a power of ten, up to all.
std::vector<int> curveSizes(int all) {
    std::vector<int> sizes;
    for (std::int64_t power = 10; power < all; power *= 10)
        for (const auto size : {power, 3 * power})
            if (2 * size < all)
                sizes.push_back(static_cast<int>(size));
    sizes.push_back(all);
    return sizes;
}

class CircuitSearch {
public:
    CircuitSearch(CircuitAnalysis& analysis, Context& context)
        : m_analysis(analysis), m_context(context), m_workspace(*analysis.subject.set),
          m_variant(widened(m_workspace.model()), analysis.subject.mask), m_wiring(m_variant.model()),
          m_wires(m_wiring.wires()) {
        const auto chosen = casesOf(m_workspace, analysis.prompts, circuitMethod);
        const auto& cases = chosen.all;
        warnOfPlaces(analysis.facts, chosen, analysis.subject.mask, m_workspace);
        // A prompt that the file has twice must not be on both sides.
        std::set<TokenIds> seen;
        for (const auto& one : cases) {
            const bool ranks = analysis.onlyRanks || 2 * m_ranking.size() < cases.size();
            if (ranks)
                seen.insert(one.source->ids);
            if (ranks || !seen.contains(one.source->ids))
                (ranks ? m_ranking : m_heldOut).push_back(one);
        }
        analysis.rankingPrompts = static_cast<int>(m_ranking.size());
        analysis.allEdges = static_cast<int>(m_wires.size());
        m_verified = analysis.onlyRanks ? 0 : std::min(analysis.verified, analysis.allEdges);
        const auto sizes = std::ssize(curveSizes(analysis.allEdges));
        analysis.total = std::ssize(m_ranking) * (passesPerGradient * gradients() + m_verified) +
                         std::ssize(m_heldOut) * (sizes + 1 + (sizes - 1) * analysis.randomCircuits) + 1;
    }

    Steps rank() {
        Tensor sums;
        for (auto rest = std::span<const Case>(m_ranking); !rest.empty();) {
            const auto runs = takeBatch(rest);
            WiredPasses passes(m_wiring, *runs);
            m_analysis.wholeChange += sumOf(runs->corrupted.differences - runs->clean.differences) / count(m_ranking);
            for (int step = 0; step < gradients(); ++step) {
                const auto own = passes.estimates(m_analysis.steps == 0 ? 1 : (step + 0.5) / gradients());
                sums = sums.defined() ? sums + own : own;
                co_yield report("Ranking edges", *runs, passesPerGradient);
            }
        }
        const auto scores = finiteValues(sums / (count(m_ranking) * gradients()));
        listEdges(scores);
    }

    Steps verify() {
        std::vector<double> sums(m_verified);
        for (auto rest = std::span<const Case>(m_ranking); m_verified > 0 && !rest.empty();) {
            const auto runs = takeBatch(rest);
            for (int edge = 0; edge < m_verified; ++edge) {
                sums[edge] += sumOf(patchEdge(*runs, (*m_analysis.edges)[edge]));
                co_yield report("Patching the best edges", *runs);
            }
        }
        auto edges = *m_analysis.edges;
        for (int edge = 0; edge < m_verified; ++edge)
            edges[edge].measured = sums[edge] / count(m_ranking);
        m_analysis.edges = std::make_shared<const std::vector<Edge>>(std::move(edges));
    }

    Steps measureFaithfulness() {
        Faithfulness found{static_cast<int>(m_heldOut.size())};
        auto sizes = curveSizes(m_analysis.allEdges);
        for (const int size : sizes)
            found.sizes.push_back({size, 0, std::vector<double>(size < sizes.back() ? m_analysis.randomCircuits : 0)});
        if (std::ranges::count(sizes, m_analysis.circuitEdges) == 0)
            found.sizes.push_back({m_analysis.circuitEdges});
        std::ranges::sort(found.sizes, {}, &CircuitSize::edges);
        const auto random = randomOrders();
        for (auto rest = std::span<const Case>(m_heldOut); !rest.empty();) {
            const auto runs = takeBatch(rest);
            const WiredPasses passes(m_wiring, *runs);
            addHeadFigures(found, *runs);
            for (auto& size : found.sizes) {
                size.best += sumOf(passes.keepingOnly(std::span(m_wires).first(size.edges))) / found.prompts;
                co_yield report("Measuring faithfulness", *runs);
                for (std::size_t draw = 0; draw < size.random.size(); ++draw) {
                    size.random[draw] +=
                        sumOf(passes.keepingOnly(std::span(random[draw]).first(size.edges))) / found.prompts;
                    co_yield report("Measuring faithfulness", *runs);
                }
            }
        }
        if (found.prompts > 0)
            m_analysis.faithfulness = std::move(found);
    }

private:
    /// Forward, backward, and the products with the senders' changes.
    static constexpr int passesPerGradient = 4;

    static double count(const std::vector<Case>& cases) { return static_cast<double>(cases.size()); }
    int gradients() const { return std::max(1, m_analysis.steps); }

    std::unique_ptr<TwinRuns> takeBatch(std::span<const Case>& rest) const {
        const auto batch = leadingBatch(rest, m_workspace.budget(), m_variant.model(), m_wiring.bytesPerToken());
        rest = rest.subspan(batch.size());
        return std::make_unique<TwinRuns>(m_variant, batch, m_context.cancellation());
    }

    Steps::Pause report(const char* stage, const TwinRuns& runs, int passes = 1) const {
        m_analysis.done += passes * std::ssize(runs.batch.cases);
        return m_context.report(stage);
    }

    /// Also puts the wires in order.
    void listEdges(const std::vector<float>& scores) {
        const auto scoreOf = [&](Wiring::Wire wire) {
            return scores[wire.receiver * m_wiring.senders.size() + wire.sender];
        };
        std::ranges::stable_sort(m_wires, std::greater(), [&](Wiring::Wire wire) { return std::abs(scoreOf(wire)); });
        std::vector<Edge> edges;
        std::map<CircuitNode, int> edgesOfHead;
        bool isInCircuit = true;
        for (int rank = 0; const auto wire : m_wires) {
            auto edge = m_wiring.edgeOf(wire);
            edge.estimate = scoreOf(wire);
            m_analysis.embeddingEstimate += wire.sender == 0 ? edge.estimate : 0;
            bool isListed = ++rank <= std::max(listedEdges, m_verified);
            for (const auto& node : {edge.sender, edge.receiver.node})
                if (node.isHead() && ++edgesOfHead[node] <= edgesPerHead)
                    isListed = true;
            isInCircuit =
                isInCircuit && rank <= mostCircuitEdges && (rank == 1 || std::ssize(edgesOfHead) <= m_analysis.size);
            m_analysis.circuitEdges += isInCircuit ? 1 : 0;
            if (isListed || isInCircuit)
                edges.push_back(edge);
        }
        m_analysis.edges = std::make_shared<const std::vector<Edge>>(std::move(edges));
    }

    std::vector<std::vector<Wiring::Wire>> randomOrders() const {
        const auto wires = m_wiring.wires();
        std::vector<std::vector<Wiring::Wire>> orders(m_heldOut.empty() ? 0 : m_analysis.randomCircuits);
        for (std::mt19937_64 seeds(m_workspace.info().request.seed); auto& order : orders)
            for (const int index : shuffledIndices(static_cast<int>(wires.size()), seeds()))
                order.push_back(wires[index]);
        return orders;
    }

    void addHeadFigures(Faithfulness& found, const TwinRuns& runs) const {
        std::set<HeadId> all;
        for (const auto& sender : m_wiring.senders)
            if (sender.isHead())
                all.insert(sender.head);
        auto outside = all;
        for (const auto head : m_analysis.circuit().heads())
            outside.erase(head);
        const auto& clean = runs.clean.differences;
        found.clean += sumOf(clean) / found.prompts;
        found.corrupted += sumOf(runs.corrupted.differences) / found.prompts;
        found.circuitHeads += sumOf(clean + patchHeads(runs, HeadMask(outside))) / found.prompts;
        found.noHeads += sumOf(clean + patchHeads(runs, HeadMask(all))) / found.prompts;
    }

    CircuitAnalysis& m_analysis;
    Context& m_context;
    const Workspace& m_workspace;
    Variant m_variant;
    Wiring m_wiring;
    /// The strongest first, once they are ranked.
    std::vector<Wiring::Wire> m_wires;
    std::vector<Case> m_ranking;
    std::vector<Case> m_heldOut;
    int m_verified = 0;
};

} // namespace

PromptFacts planCircuit(const CircuitAnalysis& question) {
    requireOneSum(question.subject.set->model()->architecture);
    return casesOf(*question.subject.set, question.prompts, circuitMethod).facts;
}

Steps searchCircuit(CircuitAnalysis& analysis, Context& context) {
    context.takeTurns();
    CircuitSearch search(analysis, context);
    co_yield search.rank();
    co_yield search.verify();
    co_yield search.measureFaithfulness();
    analysis.done = analysis.total;
}

} // namespace headscope
