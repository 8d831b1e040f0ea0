#include "app/cli/engine.h"
#include "app/cli/figures.h"
#include "engine/analyses/sentences/classfigures.h"
#include "engine/analyses/sentences/sentencequery.h"
#include "engine/analyses/sentences/worddiff.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>
#include <fmt/core.h>

namespace headscope::cli {
namespace {

using Field = SentenceField;

/// What people are shown without --top. JSON and CSV hold every row.
constexpr std::size_t usualTop = 20;
const Options::Texts filterNames{"all", "changed", "right-to-wrong", "wrong-to-right", "wrong"};

struct Settings {
    SentenceQuery query;
    std::string sort;
    bool isReversed = false;
    int top = 0;
    std::filesystem::path classesCsv;
};

/// Throws InputError for what this table does not have.
SentenceQuery queryFor(const Settings& settings, const SentenceTable& table) {
    const auto* remedy = table.compares() ? "" : " with no head off (--off)";
    auto query = settings.query;
    std::vector<std::string> names;
    for (const auto filter : filtersFor(table))
        names.push_back(filterNames[static_cast<std::size_t>(filter)]);
    if (std::ranges::count(filtersFor(table), query.filter) == 0)
        throw InputError("For this model and data", remedy, ", --only takes one of: ", join(names, ", "), ".");

    const auto& columns = table.columns();
    const std::string usual = table.compares() ? "damage" : "example";
    const auto sorted =
        std::ranges::find(columns, settings.sort.empty() ? usual : settings.sort, &SentenceColumn::name);
    if (sorted == columns.end()) {
        names.resize(columns.size());
        std::ranges::transform(columns, names.begin(), &SentenceColumn::name);
        throw InputError("For this model and data", remedy, ", --sort takes one of: ", join(names, ", "), ".");
    }
    query.sortField = sorted->field;
    query.isDescending = (sorted->field == Field::Damage) != settings.isReversed;
    return query;
}

void checkClassesFile(const Settings& settings, const Arguments& arguments, const WorkspaceInfo& info) {
    if (settings.classesCsv.empty())
        return;
    if (!info.task->classifies)
        throw InputError("This model does ", info.task->name, ", so it has no classes. Leave out --classes-csv.");
    checkOutputFile(settings.classesCsv, arguments, info);
    if (isSameFile(settings.classesCsv, arguments.csv))
        throw InputError("--classes-csv and --csv name the same file. Give each its own.");
    if (isSameFile(settings.classesCsv, arguments.study))
        throw InputError("--classes-csv and --study name the same file. Give each its own.");
}

bool hasDiff(const SentenceTable& table) {
    return table.compares() && !table.info().task->classifies && !table.info().hasContrasts();
}

WordDiff diffOf(const SentenceTable& table, int example) {
    return diffWords(table.text(example, Field::Before), table.text(example, Field::After));
}

Json changesOf(const std::vector<DiffPart>& parts) {
    auto changes = Json::array();
    for (const auto& part : parts)
        if (part.isChanged)
            changes.push_back(part.text);
    return changes;
}

Json rowJson(const SentenceTable& table, int example) {
    Json json;
    for (const auto& column : table.columns())
        json[column.name] = column.decimals ? valueOrNull(table.number(example, column.field))
                                            : Json(table.text(example, column.field));
    json["example"] = example + 1;
    json["line"] = table.info().examples[example].line;
    if (hasDiff(table)) {
        const auto diff = diffOf(table, example);
        json["removed"] = changesOf(diff.before);
        json["added"] = changesOf(diff.after);
    }
    return json;
}

std::string marked(const std::vector<DiffPart>& parts, std::string_view opening, std::string_view closing) {
    std::string text;
    for (const auto& part : parts)
        text += part.isChanged ? concat(opening, part.text, closing) : part.text;
    return text;
}

std::string rowText(const SentenceTable& table, int example) {
    const auto diff = hasDiff(table) ? diffOf(table, example) : WordDiff();
    std::string figures, texts;
    for (const auto& [field, name, title, decimals] : table.columns()) {
        if (decimals) {
            const auto number = table.number(example, field);
            figures += fmt::format("{}{} {}", figures.empty() ? "" : ", ", name,
                                   number ? fmt::format("{:.{}f}", *number, *decimals) : "n/a");
            continue;
        }
        auto text = table.text(example, field);
        if (hasDiff(table) && (field == Field::Before || field == Field::After))
            text = field == Field::Before ? marked(diff.before, "[-", "-]") : marked(diff.after, "{+", "+}");
        if (field != Field::Flip || !text.empty())
            texts += fmt::format("  {:<10} {}\n", name, oneLine(std::move(text)));
    }
    return figures + '\n' + texts + '\n';
}

void addClasses(Report& report, const SentenceTable& table) {
    const auto columns = classFiguresOf(table);
    if (columns.empty())
        return;
    for (const auto& column : columns)
        report.text += column.name + "  ";
    report.text += "class\n";
    for (std::size_t label = 0; label < table.info().labels.size(); ++label) {
        auto& json = report.json["classes"].emplace_back(Json{{"class", table.info().labels[label]}});
        for (const auto& column : columns) {
            const double value = column.values[label];
            json[column.name] = column.isCount ? Json(static_cast<int>(value)) : Json(value);
            report.text += fmt::format("{:>{}.{}f}  ", value, column.name.size(), column.isCount ? 0 : 2);
        }
        report.text += oneLine(table.info().labels[label]) + '\n';
    }
    report.text += '\n';
}

Report run(const Arguments& arguments, const Settings& settings) {
    Engine engine(arguments);
    const auto workspace = engine.open(arguments);
    const auto& info = infoOf(workspace);
    SentenceTable table({workspace, &info}, !HeadMask::parse(arguments.off.value_or(""), info.layout).isEmpty());
    const auto query = queryFor(settings, table);
    checkClassesFile(settings, arguments, info);
    const auto mask = engine.mask(arguments, workspace);
    table.add(
        engine.run<SentenceReport>(&Session::compareSentences, workspace, SentenceRequest{mask, arguments.decoding}));

    auto examples = arrange(table, query);
    const auto matches = examples.size();
    if (settings.top > 0)
        examples.resize(std::min<std::size_t>(matches, settings.top));
    const auto shown = settings.top > 0 ? examples.size() : std::min(matches, usualTop);
    Report report{{{"examples", table.size()}, {"matches", matches}, {"sentences", Json::array()}}};
    for (std::size_t rank = 0; rank < (arguments.json ? examples.size() : shown); ++rank) {
        if (arguments.json)
            report.json["sentences"].push_back(rowJson(table, examples[rank]));
        else
            report.text += rowText(table, examples[rank]);
    }
    addClasses(report, table);
    report.text += fmt::format("Examples: {}; matching: {}; shown: {}; {:.1f} s\n", table.size(), matches, shown,
                               engine.seconds());
    if (table.compares()) {
        const auto& damage = factsOf(damageFor(info));
        report.json.update(
            {{"changed", table.changed()}, {"damage", damage.name}, {"ablation", toJson(mask.ablation())}});
        report.text += fmt::format("Changed: {}. Damage: {}. Ablation: {}\n", table.changed(), damage.title,
                                   mask.ablation().description());
    } else {
        printNote("No head is off (--off), so these are the original model's outputs.");
    }
    report.json["seconds"] = engine.seconds();

    if (!arguments.csv.empty())
        saveCsv(arguments, table.csvOf(examples));
    if (!settings.classesCsv.empty())
        saveOutput(settings.classesCsv, toCsv(classCsvOf(table)));
    return report;
}

Action declare(Options& options) {
    const auto settings = std::make_shared<Settings>();
    options.inference();
    options.data();
    options.decoding();
    options.number("--top", settings->top, "Only the first N rows (default: 20 in the table, all in JSON and CSV)",
                   {1});
    options.text("--search", settings->query.search, "Only rows that hold this text, in either case");
    options.choice(
        "--only", filterNames, [settings](std::size_t index) { settings->query.filter = SentenceFilter(index); },
        "Only rows whose output has changed or flipped, or is wrong");
    options.text("--sort", settings->sort, "A column's name, to sort upwards by (default: damage, largest first)");
    options.flag("--reverse", settings->isReversed, "Sort the other way");
    options.bleuTokenizer();
    options.study();
    options.csv("Also write the rows as CSV");
    options.path("--classes-csv", settings->classesCsv, "Also write a classifier's per-class figures as CSV");
    return [settings](const Arguments& arguments) { return run(arguments, *settings); };
}

} // namespace

Command sentencesCommand() {
    return {"sentences", "List the examples that a mask damages most, with outputs before and after",
            "--model my-translator --data test.en --ref test.de --off \"cross.5.*\" --top 10", declare};
}

} // namespace headscope::cli
