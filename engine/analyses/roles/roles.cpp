#include "engine/analyses/roles/roles.h"

#include "engine/analyses/roles/rolesjob.h"
#include "engine/core/wording.h"
#include "engine/study/context.h"
#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {
namespace {

OrderedJson roleJson(const RoleExample& example) {
    OrderedJson words = OrderedJson::array();
    for (const auto& word : *example.words)
        words.push_back(trimmed(word));
    return {{"words", words},
            {"query", valueOrNull(example.query)},
            {"attended", example.attended},
            {"expected", example.expected}};
}

OrderedJson roleJson(const RoleScore& test, const RoleReport& found) {
    OrderedJson json{
        {"head", test.head.name()}, {"role", roleName(test.role)}, {"detail", test.detail},
        {"score", test.score},      {"baseline", test.baseline},   {"threshold", test.threshold},
        {"has_role", test.hasRole}, {"cases", test.cases},         {"left_out", valueOrNull(test.leftOut)}};
    if (test.baselineOffset)
        json["baseline_offset"] = *test.baselineOffset;
    if (test.rarestScore)
        json["rarest_score"] = *test.rarestScore;
    if (test.role == Role::Positional)
        for (const auto& [offset, rate] : found.offsets.at(test.head))
            json["offsets"][offset > 0 ? concat('+', offset) : concat(offset)] = rate;
    return json;
}

} // namespace

const AnalysisKind RoleAnalysis::description{
    .command = "roles",
    .title = "Roles",
    .summary = "Find positional, syntactic, rare-word and induction heads",
    .example = "--model my-classifier --conllu treebank.conllu --corpus train.tsv --csv roles.csv",
    .key = "roles",
    .needs = {.data = Needs::Use::Optional}};

void RoleAnalysis::fields(Fields& fields) {
    fields.path("--conllu", request.conllu, "Parsed sentences, for syntax; without --data, for the other roles too")
        .inWindow("Parse");
    fields.path("--corpus", request.corpus, "The text by which tokens are rare (default: the sentences themselves)")
        .inWindow("Corpus");
    auto& margin = fields.number("--margin", request.margin.percent, "By how much syntax must beat its baseline")
                       .inWindow("Margin");
    margin.set = [this, set = margin.set](const Texts& texts) {
        set(texts);
        if (request.margin.percent < 0 || request.margin.percent > 100)
            throw InputError("--margin takes a number from 0 to 100, not '", excerpt(texts.front()), "'.");
    };
    fields
        .choice("--margin-kind", request.margin.isRelative, {{"absolute", false}, {"relative", true}},
                "In percentage points, or in per cent of the baseline")
        .inWindow("Kind");
    auto& sample = fields
                       .count("--sample", request.sentences,
                              "Test on a seeded sample of N examples, and on the first N parsed sentences")
                       .inWindow("Sentences", "1000", "All");
    // Without a sample, --limit would cut the parse short too.
    if (report && request.sentences == 0 && subject.info().request.data.limit > 0)
        sample.get = [all = sample.highest] { return Texts{concat(all)}; };
    fields.count("--translations", request.translations,
                 "Without references, test a translator's decoder on N of its own translations", 0);
    fields.count("--max-new-tokens", request.maxNewTokens, "The longest of those");
    fields.flag("--all", showsAll, "List every head in every test, as JSON and CSV always do");
}

void RoleAnalysis::takeInputs(const Inputs& inputs) {
    if (asciiLower(inputs.open.data.path.extension().string()) == ".conllu")
        throw InputError(inputs.open.data.path.string(), " is a parse. Give it as --conllu, not --data.");
    if (request.sentences == 0)
        request.sentences = inputs.open.data.limit;
}

Steps RoleAnalysis::run(Context& context) {
    auto masked = request;
    masked.mask = subject.mask;
    return context.follow(createRolesJob, subject.set, masked,
                          [this](RoleReport found) { report = std::make_shared<const RoleReport>(std::move(found)); });
}

std::vector<View> RoleAnalysis::views() const {
    CsvTable table{{"head", "role", "detail", "score", "baseline", "threshold", "cases", "left out"}};
    const auto figure = [](std::optional<double> value) { return value ? fmt::format("{:.3f}", *value) : "n/a"; };
    for (const auto role : allRoles)
        for (const auto& test : report->scores)
            if (test.role == role && (test.hasRole || showsAll))
                table.push_back({test.head.name(), roleName(role), test.detail, figure(test.score),
                                 figure(test.baseline), figure(test.threshold), test.cases, figure(test.leftOut),
                                 test.hasRole && showsAll ? "*" : ""});
    return table.size() > 1 ? std::vector<View>{{"", table}} : std::vector<View>();
}

std::string RoleAnalysis::counts() const {
    Texts parts;
    for (const auto role : allRoles) {
        std::set<HeadId> heads;
        for (const auto& test : report->scores)
            if (test.role == role && test.hasRole)
                heads.insert(test.head);
        parts.push_back(fmt::format("{} ({}): {}", roleName(role), initialOf(role),
                                    report->untested.contains(role) ? "not tested" : spellCount(std::ssize(heads))));
    }
    return join(parts, " · ");
}

std::string RoleAnalysis::sources() const {
    auto text = report->sentences > 0 ? fmt::format("Tested on {} sentences, ", spellCount(report->sentences))
                                      : "Tested on repeated random tokens, ";
    if (!report->untested.contains(Role::Syntactic))
        text += fmt::format("{} parses from {}, margin {}{}, ", spellCount(report->parsedSentences),
                            request.conllu.filename().string(), request.margin.percent,
                            request.margin.isRelative ? "% of the baseline" : " points");
    if (!report->untested.contains(Role::RareWord))
        text += "counts from " + std::filesystem::path(report->countedFile).filename().string() + ", ";
    return text + spellMaskInFull(subject.mask) + '.';
}

std::vector<Caveat> RoleAnalysis::caveats() const {
    std::vector<Caveat> caveats;
    for (const auto& note : report->notes)
        caveats.push_back({note});
    for (const auto& [role, reason] : report->untested)
        caveats.push_back({concat(roleName(role), ": not tested, as ", reason, '.')});
    return caveats;
}

OrderedJson RoleAnalysis::json() const {
    const auto& found = *report;
    OrderedJson json{{"roles", OrderedJson::array()},
                     {"not_tested", OrderedJson::object()},
                     {"sentences", found.sentences},
                     {"decoder_sentences", found.decoderSentences},
                     {"parsed_sentences", found.parsedSentences},
                     {"counts", {{"file", found.countedFile}, {"tokens", found.countedTokens}}},
                     {"margin", {{"percent", request.margin.percent}, {"relative", request.margin.isRelative}}},
                     {"tests", OrderedJson::array()}};
    if (!subject.mask.isEmpty())
        json["ablation"] = toJson(subject.mask.ablation());
    for (const auto& [role, reason] : found.untested)
        json["not_tested"][std::string(roleName(role))] = reason;
    for (const auto& test : found.scores) {
        json["tests"].push_back(roleJson(test, found));
        if (!test.hasRole)
            continue;
        auto& examples = json["roles"].emplace_back(roleJson(test, found))["examples"] = OrderedJson::array();
        for (const auto& example : test.examples)
            examples.push_back(roleJson(example));
    }
    return json;
}

bool RoleAnalysis::moveTo(const WorkspaceHandle& set) {
    const std::string opening = "These roles were found with the test set ";
    auto moved = std::make_shared<RoleReport>(*report);
    if (!subject.info().examples.empty() &&
        std::ranges::none_of(moved->notes, [&](const auto& note) { return note.starts_with(opening); }))
        moved->notes.push_back(opening + dataName(subject.info()) + '.');
    report = moved;
    subject.set = set;
    return true;
}

char initialOf(Role role) {
    return static_cast<char>(std::toupper(roleName(role).front()));
}

} // namespace headscope
