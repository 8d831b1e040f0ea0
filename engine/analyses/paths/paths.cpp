#include "engine/analyses/paths/paths.h"

#include "engine/circuit/pathpatching.h"
#include "engine/core/wording.h"
#include "engine/study/circuitfields.h"
#include "engine/study/context.h"
#include "engine/study/jsonfigures.h"
#include "engine/task/workspace.h"

#include <fmt/format.h>

namespace headscope {
namespace {

constexpr std::string_view pathMethod = "Path patching";

/// Without a receiver it is the logits. An encoder speaks to a decoder only through cross-attention's keys and values.
bool canReach(LayerId sender, const std::set<Receiver>& receivers, const HeadLayout& layout) {
    using enum AttentionKind;
    if (receivers.empty())
        return sender.kind != Encoder || layout.layerCount(Cross) == 0;
    return std::ranges::any_of(receivers, [sender](const Receiver& receiver) {
        const auto layer = receiver.node.head.layer;
        if (layer.kind == Cross && receiver.inlet != Inlet::Query)
            return sender.kind == Encoder;
        return (sender.kind == Encoder) == (layer.kind == Encoder) &&
               std::pair(sender.index, sender.kind) < std::pair(layer.index, layer.kind);
    });
}

CsvRow cellsOf(const PromptMean& effect) {
    return {effect.mean(), effect.standardError(), effect.prompts};
}

} // namespace

static void transfer(const Archive& archive, PromptMean& mean) {
    archive("sum", mean.sum)("squares", mean.squares)("prompts", mean.prompts);
    archive.require(mean.prompts > 0, "rest on some prompts");
}

void PromptMean::add(const std::vector<float>& values) {
    for (const double value : values) {
        sum += value;
        squares += value * value;
        ++prompts;
    }
}

std::optional<double> PromptMean::standardError() const {
    if (prompts < 2)
        return std::nullopt;
    return std::sqrt(std::max(0.0, squares - sum * mean()) / (prompts - 1) / prompts);
}

const AnalysisKind PathAnalysis::description{
    .command = "paths",
    .title = "Path patching",
    .summary = "Patch what senders give to a head's query, key or value, or to the logits, and nothing else",
    .question = "Which heads feed a head, or the logits?",
    .example = "--model openai-community/gpt2 --data indirect-objects.tsv --to dec.9.9:q,dec.9.6:q",
    .key = "paths",
    .needs = {.data = Needs::Use::Optional}};

void PathAnalysis::fields(Fields& fields) {
    prompts.declareTyped(fields);
    prompts.declareSample(fields);
    fields.text("--from", from, "The senders, spelt as for --off (default: every head that can reach a receiver)")
        .inWindow("From", "", "Every head")
        .placeholder = "HEADS";
    fields.text("--to", to, "Heads with their inputs, as in dec.9.9:q,dec.8.*:kv, or logits")
        .inWindow("To", "", "logits")
        .placeholder = "RECEIVERS";
    fields.flag("--hold-mlps", holdsFeedForwards, "Feed-forwards pass nothing on either, which leaves the direct edges")
        .inWindow("Direct");
}

HeadMask PathAnalysis::senders() const {
    const auto& layout = subject.info().layout;
    const auto receivers = parseReceivers(to, layout);
    for (const auto& receiver : receivers)
        if (const auto head = receiver.node.head; subject.mask.isOffEverywhere(head))
            throw InputError("The receiver ", head.name(), " is off, so nothing that reaches it has an effect.");
    auto named = HeadMask::parse(from.empty() ? "*" : from, layout);
    const auto heads = named.offHeads();
    // A star stands for those of its heads that can serve.
    const bool isExact = !from.empty() && from.find('*') == std::string::npos;
    for (const auto head : heads) {
        const bool isOff = subject.mask.isOffEverywhere(head);
        if (!isOff && canReach(head.layer, receivers, layout))
            continue;
        if (isExact)
            throw InputError("The sender ", head.name(), isOff ? " is off." : " has no direct path to any receiver.");
        named.setOff(head, false);
    }
    if (named.isEmpty())
        throw InputError("No head that is on has a direct path to ", excerpt(to), '.');
    return named;
}

void PathAnalysis::prepare() {
    facts = casesOf(*subject.set, prompts, pathMethod).facts;
    alone.clear();
    for (const auto all = senders(); const auto head : all.offHeads())
        alone[head] = {};
}

Steps PathAnalysis::run(Context& context) {
    context.takeTurns();
    const auto& workspace = *subject.set;
    const auto cases = casesOf(workspace, prompts, pathMethod);
    const Path whole{senders(), parseReceivers(to, subject.info().layout), holdsFeedForwards};
    warnOfPlaces(facts, cases, whole.senders, workspace);
    warnOfPlaces(facts, cases, subject.mask, workspace);
    const Variant variant(widened(workspace.model()), subject.mask);
    for (auto rest = std::span(cases.all); !rest.empty();) {
        const TwinRuns runs(variant, leadingBatch(rest, workspace.budget(), variant.model()), context.cancellation());
        rest = rest.subspan(runs.batch.cases.size());
        clean.add(finiteValues(runs.clean.differences));
        together.add(finiteValues(patchPath(runs, whole)));
        for (auto& [head, effect] : alone) {
            auto path = whole;
            path.senders = {};
            path.senders.setOffAt(head, whole.senders.placesOf(head));
            effect.add(finiteValues(patchPath(runs, path)));
            co_yield context.report("Patching paths");
        }
    }
}

Extent PathAnalysis::extent() const {
    Extent extent{0, std::max<std::int64_t>(1, facts.count * std::ssize(alone)), "pairs of a sender and a prompt"};
    for (const auto& [head, effect] : alone)
        extent.done += effect.prompts;
    return extent;
}

HeadScores PathAnalysis::effects() const {
    HeadScores scores;
    for (const auto& [head, effect] : alone)
        if (effect.prompts > 0)
            scores.set(head, effect.mean());
    return scores;
}

CsvTable PathAnalysis::table() const {
    CsvTable table{headColumns({"effect", "standard_error", "prompts", "receivers", "ablation", "together", "sender"})};
    const auto named = senders();
    for (const auto& [head, effect] : alone)
        table.push_back(headRow(head, cellsOf(effect) + CsvRow{to, "patch", together.mean(), named.nameOf(head)}));
    return table;
}

std::vector<View> PathAnalysis::views() const {
    constexpr std::size_t listed = 12;
    const auto scores = effects();
    std::vector<std::pair<HeadId, double>> ranked(scores.values().begin(), scores.values().end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return std::abs(entry.second); });
    CsvTable strongest{{"sender", "effect", "s.e."}};
    const auto add = [&strongest](const std::string& name, const PromptMean& effect) {
        const auto error = effect.standardError();
        strongest.push_back({name, fmt::format("{:+.4f}", effect.mean()), error ? fmt::format("{:.4f}", *error) : ""});
    };
    add("all together", together);
    for (const auto named = senders(); const auto& [head, effect] : ranked | std::views::take(listed))
        add(named.nameOf(head), alone.at(head));
    return {{concat(from.empty() ? "Each head's path" : "Each path from " + excerpt(from), " to ", to, ", patched"),
             HeadMap{scores, subject.info().layout, subject.mask, "logit change", true}},
            {"The strongest senders", strongest}};
}

std::string PathAnalysis::summary() const {
    return fmt::format(
        "Patching {} to {} changes the logit difference of {:.3f} by {:+.3f}.\nAblation: patch, from the "
        "corrupted prompt. Means of {}, on {}, with {}. {}",
        alone.size() == 1
            ? "the path from " + senders().nameOf(alone.begin()->first)
            : concat("the paths from all ", alone.size(), " senders", from.empty() ? "" : " (" + excerpt(from) + ')'),
        to, clean.mean(), together.mean(), facts.measure, facts.source, spellMaskInFull(subject.mask),
        holdsFeedForwards ? "Other heads and feed-forwards are held."
                          : "Other heads are held, and feed-forwards react.");
}

OrderedJson PathAnalysis::json() const {
    return {{"examples", facts.count},
            {"senders", senders().spelling(subject.info().layout)},
            {"receivers", to},
            {"patched_from", "corrupted"},
            {"logit_difference", clean.mean()},
            {"effect", together.mean()},
            {"standard_error", valueOrNull(together.standardError())},
            {"scores", toJson(effects(), subject.info().layout)}};
}

void PathAnalysis::transfer(const Archive& archive) {
    Analysis::transfer(archive);
    archive("prompts", facts)("alone", alone)("together", together)("clean", clean);
    // It throws for options that no run could have had, as the figures would later.
    senders();
}

} // namespace headscope
