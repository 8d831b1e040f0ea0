#include "engine/analyses/attribution/attribution.h"

#include "engine/analyses/attribution/logitparts.h"
#include "engine/core/strings.h"
#include "engine/core/wording.h"
#include "engine/study/circuitfields.h"
#include "engine/study/context.h"
#include "engine/study/jsonfigures.h"
#include "engine/task/workspace.h"

#include <fmt/format.h>

namespace headscope {
namespace {

constexpr std::string_view attributionMethod = "Direct logit attribution";
constexpr std::array otherParts{"feed_forwards", "embedding", "output_biases", "norm_biases", "logit_difference"};

double sumOfHeads(const LogitParts& parts) {
    double sum = 0;
    for (const auto& [head, part] : parts.heads.values())
        sum += part;
    return sum;
}

} // namespace

const AnalysisKind AttributionAnalysis::description{
    .command = "heads",
    .title = "Attribution",
    .summary = "Find what each head adds directly to the right answer's logit less the wrong one's",
    .question = "Which heads write the answer?",
    .key = "attributions",
    .needs = {.data = Needs::Use::Optional}};

void AttributionAnalysis::fields(Fields& fields) {
    fields.selector("--score", "dla", "The score to compute");
    prompts.declareTyped(fields);
    prompts.declareSample(fields);
}

void AttributionAnalysis::prepare() {
    facts = casesOf(*subject.set, prompts, attributionMethod).facts;
    for (const auto* name : otherParts)
        parts.rest[name] = 0;
}

Steps AttributionAnalysis::run(Context& context) {
    context.takeTurns();
    const auto& workspace = *subject.set;
    const Variant variant(widened(workspace.model()), subject.mask);
    auto cases = casesOf(workspace, prompts, attributionMethod);
    warnOfPlaces(cases.facts, cases, subject.mask, workspace);
    Tensor meanUnembedding;
    for (auto rest = std::span<const Case>(cases.all); !rest.empty();) {
        const auto batch = leadingBatch(rest, workspace.budget(), variant.model());
        rest = rest.subspan(batch.size());
        const Pass pass{variant, context.cancellation()};
        chooseAnswer(cases, workspace, pass);
        facts = cases.facts;
        facts.measure += variant.model().architecture.output.softCap ? ", before the model's cap on logits" : "";
        auto sums = attribute({variant.model(), batch}, pass, meanUnembedding);
        const int before = std::exchange(done, done + static_cast<int>(batch.size()));
        for (const auto& [head, sum] : sums.heads.values())
            parts.heads.set(head, (before * parts.heads.at(head).value_or(0) + sum) / done);
        for (auto& [name, mean] : parts.rest)
            mean = (before * mean + sums.rest[name]) / done;
        co_yield context.report("Attributing logits");
    }
}

CsvTable AttributionAnalysis::table() const {
    CsvRow names{"dla"}, rest;
    for (const auto* name : otherParts) {
        names.emplace_back(name);
        rest.emplace_back(parts.rest.at(name));
    }
    CsvTable table{headColumns(names)};
    for (const auto& [head, part] : parts.heads.values())
        table.push_back(headRow(head, CsvRow{part} + rest));
    return table;
}

std::vector<View> AttributionAnalysis::views() const {
    CsvTable sums{{"part", "logits"}, {"all heads", fmt::format("{:+.4f}", sumOfHeads(parts))}};
    for (const auto* name : otherParts)
        sums.push_back({replaceAll(name, "_", " "), fmt::format("{:+.4f}", parts.rest.at(name))});
    return {{"Each head's direct part in the logit difference",
             HeadMap{parts.heads, subject.info().layout, subject.mask, "logits", true}},
            {"The parts, and their sum", sums}};
}

std::string AttributionAnalysis::summary() const {
    std::vector<std::pair<HeadId, double>> ranked(parts.heads.values().begin(), parts.heads.values().end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return std::abs(entry.second); });
    Texts leaders;
    for (const auto& [head, part] : ranked | std::views::take(3))
        leaders.push_back(fmt::format("{} ({:+.2f})", head.name(), part));
    return fmt::format(
        "The largest parts of {:+.2f}: {}.\nParts of {}, on {}, with {}. This leaves out what later layers "
        "do with a head, so it is no ablation.",
        parts.rest.at("logit_difference"), spellList(leaders), facts.measure, facts.source,
        spellMaskInFull(subject.mask));
}

OrderedJson AttributionAnalysis::json() const {
    OrderedJson json{{"score", "dla"},
                     {"examples", facts.count},
                     {"scores", toJson(parts.heads, subject.info().layout)},
                     {"all_heads", sumOfHeads(parts)}};
    for (const auto* name : otherParts)
        json[name] = parts.rest.at(name);
    if (!subject.mask.isEmpty())
        json["ablation"] = toJson(subject.mask.ablation());
    return json;
}

void AttributionAnalysis::transfer(const Archive& archive) {
    Analysis::transfer(archive);
    archive("heads", parts.heads)("prompts", facts);
    for (const auto* name : otherParts)
        archive(name, parts.rest[name]);
    done = facts.count;
}

} // namespace headscope
