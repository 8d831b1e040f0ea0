#include "app/cli/engine.h"
#include "app/cli/figures.h"
#include "engine/analyses/roles/rolereport.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <fmt/core.h>

namespace headscope::cli {
namespace {

struct Settings {
    RoleRequest request;
    bool showsAll = false;
};

Json toJson(const RoleExample& example) {
    Json words = Json::array();
    for (const auto& word : *example.words)
        words.push_back(trimmed(word));
    return {{"words", words},
            {"query", valueOrNull(example.query)},
            {"attended", example.attended},
            {"expected", example.expected}};
}

Json toJson(const RoleScore& test, const RoleReport& found) {
    Json json{{"head", test.head.name()}, {"role", roleName(test.role)}, {"detail", test.detail},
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

Json toJson(const RoleReport& found) {
    const auto& request = found.request;
    Json json{{"roles", Json::array()},
              {"not_tested", Json::object()},
              {"sentences", found.sentences},
              {"decoder_sentences", found.decoderSentences},
              {"parsed_sentences", found.parsedSentences},
              {"counts", {{"file", found.countedFile}, {"tokens", found.countedTokens}}},
              {"margin", {{"percent", request.margin.percent}, {"relative", request.margin.isRelative}}},
              {"tests", Json::array()}};
    if (!request.mask.isEmpty())
        json["ablation"] = cli::toJson(request.mask.ablation());
    for (const auto& [role, reason] : found.untested)
        json["not_tested"][std::string(roleName(role))] = reason;
    for (const auto& test : found.scores) {
        json["tests"].push_back(toJson(test, found));
        if (!test.hasRole)
            continue;
        auto& examples = json["roles"].emplace_back(toJson(test, found))["examples"] = Json::array();
        for (const auto& example : test.examples)
            examples.push_back(toJson(example));
    }
    return json;
}

std::string toTable(const RoleReport& found, bool showsAll) {
    constexpr auto layout = "{:<11}{:<12}{:<23}{:>6}{:>10}{:>11}{:>8}{:>10}{}\n";
    const auto figure = [](std::optional<double> value) { return value ? fmt::format("{:.3f}", *value) : "n/a"; };
    std::string rows, summary;
    for (const auto role : allRoles) {
        std::set<HeadId> tested, flagged;
        for (const auto& test : found.scores) {
            if (test.role != role)
                continue;
            tested.insert(test.head);
            if (test.hasRole)
                flagged.insert(test.head);
            if (test.hasRole || showsAll)
                rows += fmt::format(layout, test.head.name(), roleName(role), test.detail, figure(test.score),
                                    figure(test.baseline), figure(test.threshold), test.cases, figure(test.leftOut),
                                    test.hasRole && showsAll ? " *" : "");
        }
        summary += found.untested.contains(role)
                       ? fmt::format("{}: not tested, as {}\n", roleName(role), found.untested.at(role))
                       : fmt::format("{}: {} of {} heads\n", roleName(role), flagged.size(), tested.size());
    }
    if (rows.empty())
        return summary;
    return fmt::format(layout, "head", "role", "detail", "score", "baseline", "threshold", "cases", "left out", "") +
           rows + '\n' + summary;
}

Report run(const Arguments& arguments, const Settings& settings) {
    auto request = settings.request;
    if (asciiLower(arguments.open.data.path.extension().string()) == ".conllu")
        throw InputError(arguments.open.data.path.string(), " is a parse. Give it as --conllu, not --data.");
    if (!arguments.csv.empty())
        requireOutputPath(arguments.csv, {request.conllu, request.corpus});
    Engine engine(arguments);
    const auto workspace = engine.open(arguments);
    request.mask = engine.mask(arguments, workspace);
    request.sentences = arguments.sample > 0 ? arguments.sample : arguments.open.data.limit;
    const auto found = engine.run<RoleReport>(&Session::findRoles, workspace, request);
    for (const auto& note : found.notes)
        printNote(note);
    saveCsv(arguments, roleTable(found));
    Report report{toJson(found), toTable(found, settings.showsAll)};
    report.json["seconds"] = engine.seconds();
    return report;
}

Action declare(Options& options) {
    const auto settings = std::make_shared<Settings>();
    auto& request = settings->request;
    options.inference();
    options.data(false);
    options.path("--conllu", request.conllu, "Parsed sentences, for syntax; without --data, for the other roles too");
    options.path("--corpus", request.corpus, "The text by which tokens are rare (default: the sentences themselves)");
    const auto storeMargin = [&request](const std::string& text) {
        request.margin.percent = parseNumber(text).value_or(-1);
        if (request.margin.percent >= 0 && request.margin.percent <= 100)
            return;
        throw InputError("--margin takes a number from 0 to 100, not '", excerpt(text), "'.");
    };
    options.value("--margin", storeMargin, "By how much syntax must beat its baseline (default 10)", "X");
    options.choice(
        "--margin-kind", {"absolute", "relative"},
        [&request](std::size_t index) { request.margin.isRelative = index == 1; },
        "Percentage points (default), or per cent of the baseline");
    options.number("--translations", request.translations,
                   "Without references, test a translator's decoder on N of its own translations (default 200)", {0});
    options.number("--max-new-tokens", request.maxNewTokens, "The longest of those (default 200)", {1});
    options.flag("--all", settings->showsAll, "List every head in every test, as JSON and CSV always do");
    options.sample("Test on a seeded sample of N examples, and on the first N parsed sentences");
    options.bleuTokenizer();
    options.study();
    options.csv("Also write every head's score in every test as CSV");
    return [settings](const Arguments& arguments) { return run(arguments, *settings); };
}

} // namespace

Command rolesCommand() {
    return {"roles", "Find positional, syntactic, rare-word and induction heads",
            "--model my-classifier --conllu treebank.conllu --corpus train.tsv --csv roles.csv", declare};
}

} // namespace headscope::cli
