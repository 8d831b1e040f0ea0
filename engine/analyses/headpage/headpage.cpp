#include "engine/analyses/headpage/headpage.h"

#include "engine/analyses/attribution/attribution.h"
#include "engine/analyses/behaviours/behaviours.h"
#include "engine/analyses/circuit/circuit.h"
#include "engine/analyses/headpage/habits.h"
#include "engine/analyses/roles/roles.h"
#include "engine/core/wording.h"
#include "engine/study/circuitfields.h"
#include "engine/study/context.h"
#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {
namespace {

/// Its attention, its effect, and four other analyses.
constexpr int headPageStages = 6;
constexpr int promptsForEdges = 32;
constexpr std::size_t shownEdges = 8;

/// Whether it speaks of the original model on the set's own prompts, and rests on no less than the page would compute.
bool canServe(const Analysis& result, const HeadPageAnalysis& page) {
    const auto* attribution = as<AttributionAnalysis>(result);
    const auto* circuit = as<CircuitAnalysis>(result);
    const auto* roles = as<RoleAnalysis>(result);
    const auto takes = [](int sample, int wanted) { return sample == 0 || sample >= wanted; };
    const bool isWanted =
        attribution ? !attribution->prompts.isTyped() && takes(attribution->prompts.sample, page.sample)
        : circuit   ? !circuit->prompts.isTyped() && circuit->steps >= CircuitAnalysis().steps &&
                        takes(circuit->prompts.sample, circuit->onlyRanks ? promptsForEdges : 2 * promptsForEdges)
        : roles ? takes(roles->request.sentences, page.sample)
                : as<BehaviourAnalysis>(result) != nullptr;
    return isWanted && result.isComplete() && result.subject.set == page.subject.set && result.subject.mask.isEmpty();
}

std::string doubtsOf(const PromptFacts& facts) {
    return facts.warning.empty() ? "" : ". " + facts.warning;
}

std::string rolesOf(HeadId head, const RoleReport& report) {
    Texts roles;
    for (const auto& test : report.scores)
        if (test.head == head && test.hasRole)
            roles.push_back(concat(roleName(test.role), " (", test.detail, ')'));
    return roles.empty() ? "None found" : join(roles, ", ");
}

} // namespace

static void transfer(const Archive& archive, HeadFact& fact) {
    archive("name", fact.name)("value", fact.value)("remark", fact.remark);
}

static void transfer(const Archive& archive, HeadHabits& habits) {
    archive("facts", habits.facts)("distances", habits.distances)("peaks", habits.peaks);
    archive("query_tokens", habits.queryTokens)("key_tokens", habits.keyTokens)("texts", habits.excerpts);
}

const AnalysisKind HeadPageAnalysis::description{
    .command = "head",
    .title = "One head",
    .summary = "Gather one head's scores, effect and edges, and the texts that excite it most",
    .question = "What does this head do?",
    .example = "--model openai-community/gpt2 --data indirect-objects.tsv --head dec.9.9",
    .key = "head_pages",
    .needs = {.decoding = true}};

void HeadPageAnalysis::fields(Fields& fields) {
    auto& name = fields.heads("--head", heads, "The head").required().inWindow("Head");
    name.isShort = true;
    name.placeholder = "HEAD";
    fields.count("--sample", sample, "Use a seeded sample of N examples").inWindow("Sample");
    fields.metrics("--metric", metrics, "Measure its effect in these");
    fields.text("--note", note, "With --study, keep this as the head's note");
}

void HeadPageAnalysis::takeInputs(const Inputs& inputs) {
    if (inputs.off)
        throw InputError("A head's page is of the model with all heads on. Leave out --off.");
}

void HeadPageAnalysis::prepare() {
    const auto& info = subject.info();
    if (heads.size() != 1)
        throw InputError("Name one head (--head), as in ", info.layout.heads().front().name(), '.');
    if (info.task->decodes && !info.hasAnswers && head().layer.kind != AttentionKind::Encoder)
        throw InputError(
            "A decoder's heads are watched as it reads reference translations, and this set has none (--ref).");
    if (metrics.empty())
        metrics = {info.usualMetrics().front()};
    const auto ablation = subject.mask.ablation();
    subject.mask = {};
    subject.mask.setAblation(ablation);
}

void HeadPageAnalysis::resume(const Study& study) {
    for (const auto& result : study.results | std::views::reverse)
        if (canServe(*result, *this))
            m_known.push_back(result);
}

Steps HeadPageAnalysis::measureEffect(Context& context) {
    const TrialsRequest request{"One head", {maskWithout(head(), subject.mask)}, {}, metrics, subject.decoding, sample};
    return context.runTrials(subject.set, request, [this](const Trial& trial) {
        for (const auto& estimate : trial.evaluation.estimates)
            findings.push_back({"effect on " + std::string(metricName(estimate.metric)), estimate.change(),
                                concat("Ablation: ", subject.mask.ablation().description(), ". From ",
                                       spellFigure(estimate.baseline, estimate.metric), " to ",
                                       spellFigure(estimate.value, estimate.metric), ' ', spellChange(estimate))});
    });
}

Steps HeadPageAnalysis::obtain(std::shared_ptr<Analysis>& part, const char* name, Context& context) {
    ++stagesDone;
    co_yield context.report("Gathering what is known of the head");
    for (const auto& known : m_known) {
        if (&known->kind() == &part->kind()) {
            part = known->clone();
            co_return;
        }
    }
    try {
        part->subject = {subject.set};
        part->prepare();
    } catch (const InputError&) {
        findings.push_back({name, std::nullopt, "Not defined for this model and test set"});
        part = nullptr;
    }
    if (part)
        co_yield context.include(*part);
}

Steps HeadPageAnalysis::run(Context& context) {
    context.takeTurns();
    co_yield watchHead(*this, context);
    ++stagesDone;
    co_yield context.report("Measuring the head's effect");
    co_yield measureEffect(context);

    auto attribution = std::make_shared<AttributionAnalysis>();
    attribution->prompts.sample = std::ssize(subject.info().examples) > sample ? sample : 0;
    std::shared_ptr<Analysis> part = attribution;
    co_yield obtain(part, "direct logit", context);
    if (const auto* found = part ? as<AttributionAnalysis>(*part) : nullptr)
        findings.push_back({"direct logit", found->parts.heads.at(head()),
                            fmt::format("Its part in {:+.3f}, on {}{}", found->parts.rest.at("logit_difference"),
                                        found->facts.source, doubtsOf(found->facts))});

    part = std::make_shared<BehaviourAnalysis>();
    co_yield obtain(part, "behaviours", context);
    for (const auto behaviour : allBehaviours)
        if (const auto score = part ? as<BehaviourAnalysis>(*part)->of(behaviour).at(head()) : std::nullopt)
            findings.push_back({asciiLower(wordsFor(behaviour).title), score, wordsFor(behaviour).meaning});

    auto roles = std::make_shared<RoleAnalysis>();
    roles->request.sentences = sample;
    part = roles;
    co_yield obtain(part, "roles", context);
    if (part)
        findings.push_back({"roles", std::nullopt, rolesOf(head(), *as<RoleAnalysis>(*part)->report)});

    auto circuit = std::make_shared<CircuitAnalysis>();
    circuit->prompts.sample = promptsForEdges;
    circuit->onlyRanks = true;
    part = circuit;
    co_yield obtain(part, "edges", context);
    if (const auto* found = part ? as<CircuitAnalysis>(*part) : nullptr) {
        edgePrompts = found->rankingPrompts;
        std::ranges::copy_if(*found->edges, std::back_inserter(edges), [this](const Edge& edge) {
            return edge.touches({CircuitNode::Kind::Head, head()});
        });
    }
    edges.resize(std::min(edges.size(), shownEdges));
    m_known.clear();
    stagesDone = headPageStages;
}

Extent HeadPageAnalysis::extent() const {
    return {stagesDone, headPageStages, "parts"};
}

std::vector<HeadFact> HeadPageAnalysis::allFacts() const {
    auto facts = findings;
    if (habits)
        facts.insert(facts.end(), habits->facts.begin(), habits->facts.end());
    if (note)
        facts.push_back({"note", std::nullopt, *note});
    return facts;
}

CsvTable HeadPageAnalysis::table() const {
    CsvTable table{{"name", "part", "value", "remark"}};
    for (const auto& [name, value, remark] : allFacts())
        table.push_back({name, "fact", value, remark});
    for (const auto& edge : edges)
        table.push_back({edge.sender.name() + '>' + edge.receiver.name(), "edge", edge.effect(),
                         concat(edge.measured ? "patched" : "estimate of patching", ", on ", edgePrompts, " prompts")});
    for (const auto& [part, bars] : {std::pair{"distance", &habits->distances},
                                     {"peak", &habits->peaks},
                                     {"query_token", &habits->queryTokens},
                                     {"key_token", &habits->keyTokens}})
        for (const auto& [name, value] : bars->bars)
            table.push_back({name, part, value, bars->scale});
    for (const auto& text : habits->excerpts)
        table.push_back({text.heading, "text", text.peak.weight,
                         text.queries[text.peak.query] + " → " + text.keyTokens()[text.peak.key]});
    return table;
}

std::vector<View> HeadPageAnalysis::views() const {
    if (!habits)
        return {};
    CsvTable facts{{"figure", "value", "remark"}}, strongest{{"edge", "estimated", "patched"}};
    for (const auto& [name, value, remark] : allFacts())
        facts.push_back({replaceAll(name, "_", " "), value ? fmt::format("{:.3f}", *value) : "", remark});
    for (const auto& edge : edges)
        strongest.push_back({edge.name(), fmt::format("{:+.3f}", edge.estimate),
                             edge.measured ? fmt::format("{:+.3f}", *edge.measured) : ""});
    std::vector<View> views{{concat("The texts that excite ", head().name(), " most, then some from each lower fifth"),
                             habits->excerpts, "Texts"},
                            {"Scores and effect", facts, "Scores"}};
    if (!edges.empty())
        views.push_back({concat("Its strongest edges when patched, on ", edgePrompts, " prompts"), strongest, "Edges"});
    if (!habits->distances.bars.empty())
        views.push_back({"How far it looks", habits->distances, "Distance"});
    views.push_back({"Each query's largest weight that is not parked", habits->peaks, "Distance"});
    views.push_back({"The tokens from which it looks", habits->queryTokens, "Tokens"});
    views.push_back({"The tokens at which it looks", habits->keyTokens, "Tokens"});
    return views;
}

std::string HeadPageAnalysis::summary() const {
    const auto effect =
        findings.empty() ? std::string()
                         : fmt::format(": {} {:+.3g} when off ({} ablation)", findings.front().name,
                                       findings.front().value.value_or(0), ablationName(subject.mask.ablation().kind));
    const auto all = std::ssize(subject.info().examples);
    return concat(head().name(), replaceAll(effect, "_", " "), ".\nWith all heads on. Its attention and effect are on ",
                  spellSample(std::min<std::int64_t>(sample, all), all), " of ", dataName(subject.info()),
                  ". Attention on a causal model's first position and on special tokens counts as parked.");
}

OrderedJson HeadPageAnalysis::json() const {
    OrderedJson json{{"head", head().name()}, {"ablation", toJson(subject.mask.ablation())}};
    json.update(Analysis::json());
    return json;
}

void HeadPageAnalysis::transfer(const Archive& archive) {
    // The study has it, and the user may have changed it there.
    note.reset();
    Analysis::transfer(archive);
    archive("habits", habits)("findings", findings)("edges", edges)("edge_prompts", edgePrompts);
    archive.require(habits && heads.size() == 1, "describe one head");
    stagesDone = headPageStages;
}

bool HeadPageAnalysis::answers(const Analysis& asked) const {
    const auto& other = same(asked);
    return subject == other.subject && subject.mask.ablation() == other.subject.mask.ablation() &&
           heads == other.heads && sample == other.sample && metrics == other.metrics;
}

void HeadPageAnalysis::present(Study& study) const {
    study.currentHead = head();
    if (note && note->empty())
        study.notes.erase(head());
    else if (note)
        study.notes[head()] = *note;
}

} // namespace headscope
