#include "engine/analyses/circuit/circuit.h"

#include "engine/analyses/circuit/circuitsearch.h"
#include "engine/core/wording.h"
#include "engine/study/circuitfields.h"
#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {
namespace {

constexpr int fewestHeldOutPrompts = 10;
constexpr double mostOfTheEffect = 0.8;

std::optional<double> shareOfGap(double value, double none, double all) {
    constexpr double smallestGap = 1e-3;
    return std::abs(all - none) < smallestGap ? std::nullopt : std::optional((value - none) / (all - none));
}

std::string asPercent(std::optional<double> share) {
    return share ? fmt::format("{:.0f}%", std::round(100 * *share) + 0.0) : "n/a";
}

/// The random circuits' mean, with their range.
std::optional<Chart::Point> randomPoint(const Faithfulness& found, const CircuitSize& size) {
    if (size.random.empty() || !found.ofEdges(0))
        return std::nullopt;
    Chart::Point point{static_cast<double>(size.edges), 0, Interval{HUGE_VAL, -HUGE_VAL}};
    for (const double difference : size.random) {
        const double share = *found.ofEdges(difference);
        point.y += share / static_cast<double>(size.random.size());
        point.range = {std::min(point.range->low, share), std::max(point.range->high, share)};
    }
    return point;
}

CsvTable curveTable(const std::optional<Faithfulness>& found) {
    CsvTable table{{"edges", "choice", "logit_difference", "faithfulness", "prompts", "ablation"}};
    for (const auto& [edges, best, random] : found ? found->sizes : std::vector<CircuitSize>()) {
        table.push_back({edges, "best", best, found->ofEdges(best), found->prompts, "patch"});
        for (const double difference : random)
            table.push_back({edges, "random", difference, found->ofEdges(difference), found->prompts, "patch"});
    }
    return table;
}

void addCurve(std::vector<View>& views, const Faithfulness& found) {
    Chart chart{"edges kept", "faithfulness", {{"Best edges"}, {"Random edges"}}, true};
    CsvTable table{{"edges", "best", "random"}};
    for (const auto& size : found.sizes) {
        const auto best = found.ofEdges(size.best);
        const auto random = randomPoint(found, size);
        if (best)
            chart.series[0].points.push_back({static_cast<double>(size.edges), *best});
        if (random)
            chart.series[1].points.push_back(*random);
        table.push_back({size.edges, asPercent(best), random ? asPercent(random->y) : ""});
    }
    views.push_back({concat("Faithfulness on ", found.prompts, " held-out prompts, with all other edges patched"),
                     chart, "Faithfulness", curveTable(found)});
    views.push_back({"Faithfulness, by patching", table, "Faithfulness", curveTable(found)});
}

} // namespace

static void transfer(const Archive& archive, CircuitSize& size) {
    archive("edges", size.edges)("best", size.best)("random", size.random);
}

static void transfer(const Archive& archive, Faithfulness& found) {
    archive("prompts", found.prompts)("clean", found.clean)("corrupted", found.corrupted);
    archive("circuit_heads", found.circuitHeads)("no_heads", found.noHeads)("sizes", found.sizes);
}

std::optional<double> Faithfulness::ofEdges(double difference) const {
    return shareOfGap(difference, corrupted, clean);
}

std::optional<double> Faithfulness::ofHeads() const {
    return shareOfGap(circuitHeads, noHeads, clean);
}

const AnalysisKind CircuitAnalysis::description{
    .command = "circuit",
    .title = "Find the circuit",
    .summary = "Rank every edge between heads, patch the best, and test the circuit on other prompts",
    .question = "How do the heads work together?",
    .example = "--model openai-community/gpt2 --data indirect-objects.tsv --csv edges.csv",
    .key = "circuits",
    .needs = {.data = Needs::Use::Optional}};

void CircuitAnalysis::fields(Fields& fields) {
    prompts.declareTyped(fields);
    prompts.declareSample(fields);
    fields.count("--size", size, "The circuit takes the best edges, until it has N heads", 1, 1000).inWindow("Heads");
    fields.count("--steps", steps, "Of integrated gradients; 0 takes the clean prompt's gradient alone", 0, 1000)
        .inWindow("Steps");
    fields.count("--verify", verified, "Patch the N best edges, each alone", 0, 10'000);
    fields.count("--random", randomCircuits, "Random circuits of each size", 0, 100);
    fields.flag("--rank-only", onlyRanks, "Rank on all the prompts, and test nothing");
    fields.path("--curve-csv", curveFile, "Write the faithfulness of each size as CSV", Field::Kind::Output);
}

void CircuitAnalysis::prepare() {
    facts = planCircuit(*this);
}

Steps CircuitAnalysis::run(Context& context) {
    return searchCircuit(*this, context);
}

Circuit CircuitAnalysis::circuit() const {
    Circuit found{{edges->begin(), edges->begin() + circuitEdges}};
    // On a typed prompt it has been tested on nothing that the mask would be measured on.
    // And a mask has one kind of ablation, so it cannot keep heads that are off in another way.
    if (found.edges.empty() || prompts.isTyped() ||
        (!subject.mask.isEmpty() && subject.mask.ablation().kind != AblationKind::Patch))
        return found;
    const auto inside = found.heads();
    auto& mask = found.mask.emplace(subject.mask.withOriginalWeights());
    for (const auto head : subject.info().layout.heads())
        if (std::ranges::count(inside, head) == 0)
            mask.setOff(head);
    mask.setAblation({AblationKind::Patch});
    return found;
}

CsvTable CircuitAnalysis::table() const {
    CsvTable table{{"edge", "sender", "receiver", "estimate", "measured", "in_circuit", "ablation"}};
    for (int index = 0; const auto& edge : *edges)
        table.push_back({edge.sender.name() + '>' + edge.receiver.name(), edge.sender.name(), edge.receiver.name(),
                         edge.estimate, edge.measured, index++ < circuitEdges ? 1 : 0, "patch"});
    return table;
}

std::vector<View> CircuitAnalysis::views() const {
    constexpr int fewestListed = 20, mostListed = 100;
    const auto found = circuit();
    std::vector<View> views{{concat("The main ", found.mainEdges().size(), " of its ", spellCount(circuitEdges),
                                    " edges, by the estimated or measured effect of patching"),
                             found, "Graph"}};
    CsvTable strongest{{"edge", "estimated", "patched"}};
    for (const auto& edge : *edges | std::views::take(std::clamp(verified, fewestListed, mostListed)))
        strongest.push_back({edge.name(), fmt::format("{:+.4f}", edge.estimate),
                             edge.measured ? fmt::format("{:+.4f}", *edge.measured) : ""});
    HeadScores ofHead;
    for (const auto& edge : *edges)
        for (const auto& node : {edge.sender, edge.receiver.node})
            if (node.isHead() && !ofHead.at(node.head))
                ofHead.set(node.head, edge.estimate);
    views.push_back({"Each head's strongest edge, by its estimated effect when patched",
                     HeadMap{ofHead, subject.info().layout, subject.mask, "change in logit difference", true},
                     "Edges"});
    views.push_back({"Change in logit difference with one edge patched", strongest, "Edges"});
    if (faithfulness)
        addCurve(views, *faithfulness);
    return views;
}

std::string CircuitAnalysis::summary() const {
    if (edges->empty())
        return "Ranking the edges.";
    Texts names;
    for (const auto head : circuit().heads())
        names.push_back(head.name());
    auto finding = concat(names.size(), " heads have the strongest ", spellCount(circuitEdges), " of ",
                          spellCount(allEdges), " edges");
    if (faithfulness && faithfulness->ofEdges(0)) {
        const auto& sizes = faithfulness->sizes;
        const auto shareWith = [this](const CircuitSize& own) { return *faithfulness->ofEdges(own.best); };
        const auto enough =
            std::ranges::find_if(sizes, [&](const auto& own) { return shareWith(own) >= mostOfTheEffect; });
        finding += concat(". With all else patched, these heads keep ", asPercent(faithfulness->ofHeads()),
                          " of the effect, and those edges alone ",
                          asPercent(shareWith(*std::ranges::find(sizes, circuitEdges, &CircuitSize::edges))));
        if (enough != sizes.end() && enough->edges > circuitEdges)
            finding += concat("; the best ", spellCount(enough->edges), " keep ", asPercent(shareWith(*enough)));
    }
    return fmt::format(
        "{}.\nAblation: patch, from the corrupted prompt. Changes in {}, on {}, with {}; {} rank the edges. "
        "Those from the embedding add up to {:+.3f}, and corrupting it all gives {:+.3f}.\nThe heads, by "
        "their strongest edge: {}.",
        finding, facts.measure, facts.source, spellMaskInFull(subject.mask), rankingPrompts, embeddingEstimate,
        wholeChange, join(names, ", "));
}

std::vector<Caveat> CircuitAnalysis::caveats() const {
    constexpr double largestMiss = 0.2;
    std::vector<Caveat> caveats{{facts.warning, true}};
    if (!isComplete())
        return caveats;
    if (!faithfulness)
        caveats.push_back({"No prompt was held out, so the circuit is untested.", true});
    else if (!faithfulness->ofEdges(0))
        caveats.push_back(
            {"The corrupted prompts give the clean ones' logit difference, so there is nothing to explain.", true});
    else if (faithfulness->prompts < fewestHeldOutPrompts)
        caveats.push_back({concat("Faithfulness rests on only ", faithfulness->prompts, " held-out prompts."), true});
    if (std::abs(embeddingEstimate - wholeChange) > largestMiss * std::abs(wholeChange))
        caveats.push_back(
            {"The estimates do not add up to the measured change. More steps (--steps) make them better.", true});
    return caveats;
}

OrderedJson CircuitAnalysis::json() const {
    const auto kept = circuit();
    auto heads = OrderedJson::array();
    for (const auto head : kept.heads())
        heads.push_back(head.name());
    const auto& mask = kept.mask;
    OrderedJson json{{"ablation", "patch"},
                     {"ranking_examples", rankingPrompts},
                     {"all_edges", allEdges},
                     {"circuit_edges", circuitEdges},
                     {"heads", heads},
                     {"off", mask ? OrderedJson(mask->spelling(subject.info().layout)) : OrderedJson()},
                     {"embedding_estimate", embeddingEstimate},
                     {"whole_change", wholeChange},
                     {"edges", Analysis::json()["rows"]},
                     {"faithfulness", nullptr}};
    if (!faithfulness)
        return json;
    auto& found = json["faithfulness"] = {
        {"examples", faithfulness->prompts},    {"clean", faithfulness->clean},
        {"corrupted", faithfulness->corrupted}, {"circuit_heads", faithfulness->circuitHeads},
        {"no_heads", faithfulness->noHeads},    {"of_heads", valueOrNull(faithfulness->ofHeads())}};
    for (const auto& size : faithfulness->sizes) {
        auto random = OrderedJson::array();
        for (const double difference : size.random)
            random.push_back(valueOrNull(faithfulness->ofEdges(difference)));
        found["curve"].push_back({{"edges", size.edges},
                                  {"logit_difference", size.best},
                                  {"best", valueOrNull(faithfulness->ofEdges(size.best))},
                                  {"random", random}});
    }
    return json;
}

std::map<std::filesystem::path, std::string> CircuitAnalysis::files(const std::filesystem::path& csv) const {
    auto files = Analysis::files(csv);
    if (!curveFile.empty())
        files[curveFile] = toCsv(curveTable(faithfulness));
    return files;
}

void CircuitAnalysis::transfer(const Archive& archive) {
    curveFile.clear();
    Analysis::transfer(archive);
    archive("prompts", facts)("ranking_prompts", rankingPrompts)("all_edges", allEdges)("edges", edges);
    archive("circuit_edges", circuitEdges)("embedding_estimate", embeddingEstimate)("whole_change", wholeChange);
    archive("faithfulness", faithfulness);
    archive.require(
        edges && circuitEdges >= 0 && circuitEdges <= std::ssize(*edges) &&
            (!faithfulness || std::ranges::count(faithfulness->sizes, circuitEdges, &CircuitSize::edges) > 0),
        "list its circuit");
    done = total;
}

} // namespace headscope
