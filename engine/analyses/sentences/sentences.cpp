#include "engine/analyses/sentences/sentences.h"

#include "engine/analyses/sentences/classfigures.h"
#include "engine/analyses/sentences/sentencejob.h"
#include "engine/analyses/sentences/worddiff.h"
#include "engine/core/wording.h"
#include "engine/study/context.h"
#include "engine/study/fields.h"
#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {
namespace {

/// What people are shown without --top. JSON and CSV hold every row.
constexpr int usualTop = 20;
constexpr std::array sentenceFilters{SentenceFilter::All, SentenceFilter::Changed, SentenceFilter::RightToWrong,
                                     SentenceFilter::WrongToRight, SentenceFilter::Wrong};

std::string_view filterName(SentenceFilter filter) {
    constexpr std::array names{"all", "changed", "right-to-wrong", "wrong-to-right", "wrong"};
    return names.at(static_cast<std::size_t>(filter));
}

bool hasDiff(const SentenceTable& table) {
    return table.compares() && !picksAnswer(table.info()) && !table.info().task->makesNumbers() &&
           !table.info().hasContrasts();
}

WordDiff diffOf(const SentenceTable& table, int example) {
    return diffWords(table.text(example, SentenceField::Before), table.text(example, SentenceField::After));
}

OrderedJson changesOf(const std::vector<DiffPart>& parts) {
    auto changes = OrderedJson::array();
    for (const auto& part : parts)
        if (part.isChanged)
            changes.push_back(part.text);
    return changes;
}

OrderedJson rowJson(const SentenceTable& table, int example) {
    OrderedJson json;
    for (const auto& column : table.columns())
        json[column.name] = column.decimals ? valueOrNull(table.number(example, column.field))
                                            : OrderedJson(table.text(example, column.field));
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
        if (hasDiff(table) && (field == SentenceField::Before || field == SentenceField::After))
            text = field == SentenceField::Before ? marked(diff.before, "[-", "-]") : marked(diff.after, "{+", "+}");
        if (field != SentenceField::Flip || !text.empty())
            texts += fmt::format("  {:<10} {}\n", name, oneLine(std::move(text)));
    }
    return figures + '\n' + texts + '\n';
}

} // namespace

// These serve this file alone, but templates find only what shares their arguments' namespace.

static void transfer(const Archive& archive, SentenceSide& side) {
    archive("output", side.output)("score", side.score)("label", side.label)("confidence", side.confidence);
    archive("right", side.isRight);
}

static void transfer(const Archive& archive, SentenceRow& row) {
    archive("before", row.before)("after", row.after)("damage", row.damage)("gold", row.gold)("tokens", row.tokens);
    transferChoice(archive.field("flip"), row.flip,
                   {"none", "right_to_wrong", "wrong_to_right", "wrong_to_wrong", "unjudged"});
}

const AnalysisKind SentenceAnalysis::description{
    .command = "sentences",
    .title = "Sentences",
    .summary = "List the examples that a mask damages most, with outputs before and after",
    .example = "--model my-translator --data test.en --ref test.de --off \"cross.5.*\" --top 10",
    .key = "sentences",
    .needs = {.decoding = true}};

void SentenceAnalysis::fields(Fields& fields) {
    fields.count("--top", top, "Only the first N rows (default: 20 in the table, all in JSON and CSV)");
    fields.text("--search", query.search, "Only rows that hold this text, in either case");
    fields.choice("--only", query.filter, sentenceFilters, filterName,
                  "Only rows whose output has changed or flipped, or is wrong");
    fields.text("--sort", sort, "A column's name, to sort upwards by (default: damage, largest first)");
    fields.flag("--reverse", isReversed, "Sort the other way");
    fields.path("--classes-csv", classesFile, "Also write a classifier's per-class figures as CSV",
                Field::Kind::Output);
}

void SentenceAnalysis::prepare() {
    const auto& info = subject.info();
    sentences = SentenceTable({subject.set, &info}, !subject.mask.isEmpty());
    const auto refuse = [this](const char* option, const auto& choices, auto nameOf) {
        Texts names(choices.size());
        std::ranges::transform(choices, names.begin(), nameOf);
        throw InputError("For this model and data", sentences.compares() ? "" : " with no head off (--off)", ", ",
                         option, " takes one of: ", join(names, ", "), ".");
    };
    if (const auto filters = filtersFor(sentences); std::ranges::count(filters, query.filter) == 0)
        refuse("--only", filters, filterName);
    const auto& columns = sentences.columns();
    const auto sorted = std::ranges::find(columns,
                                          !sort.empty()          ? sort
                                          : sentences.compares() ? "damage"
                                                                 : "example",
                                          &SentenceColumn::name);
    if (sorted == columns.end())
        refuse("--sort", columns, &SentenceColumn::name);
    query.sortField = sorted->field;
    query.isDescending = (sorted->field == SentenceField::Damage) != isReversed;
    if (!classesFile.empty() && !info.task->classifies)
        throw InputError("This model does ", info.task->name, ", so it has no classes. Leave out --classes-csv.");
}

Steps SentenceAnalysis::run(Context& context) {
    return context.follow(createSentenceJob, subject.set, {subject.mask, subject.decoding, sharesPassWith},
                          [this](SentenceReport report) { sentences.add(std::move(report)); });
}

std::vector<int> SentenceAnalysis::listed(int most) const {
    auto examples = arrange(sentences, query);
    if (most > 0 && most < std::ssize(examples))
        examples.resize(most);
    return examples;
}

std::vector<View> SentenceAnalysis::views() const {
    std::vector<View> views;
    if (sentences.compares()) {
        auto rows = sentences.csvOf(listed(usualTop));
        // The last column is the status, and all are done.
        for (auto& row : rows)
            row.pop_back();
        views.push_back({concat("The ", rows.size() - 1, " that the mask damages most"), rows});
    }
    if (subject.info().task->classifies)
        views.push_back({"For each class", classCsvOf(sentences)});
    return views;
}

std::string SentenceAnalysis::summary() const {
    if (!sentences.compares())
        return "No head is off (--off), so these are the original model's outputs.";
    return fmt::format("Changed: {} of {} examples of {}, with {}. Damage: {}.", sentences.changed(), sentences.size(),
                       dataName(subject.info()), spellMaskInFull(subject.mask),
                       factsOf(damageFor(subject.info())).title);
}

OrderedJson SentenceAnalysis::json() const {
    const auto& info = subject.info();
    OrderedJson json{
        {"examples", sentences.size()}, {"matches", listed(0).size()}, {"sentences", OrderedJson::array()}};
    for (const int example : listed(top))
        json["sentences"].push_back(rowJson(sentences, example));
    const auto columns = classFiguresOf(sentences);
    for (std::size_t label = 0; label < info.labels.size() && !columns.empty(); ++label) {
        auto& row = json["classes"].emplace_back(OrderedJson{{"class", info.labels[label]}});
        for (const auto& [name, title, isCount, values] : columns)
            row[name] = isCount ? OrderedJson(static_cast<int>(values[label])) : OrderedJson(values[label]);
    }
    if (sentences.compares())
        json.update({{"changed", sentences.changed()},
                     {"damage", factsOf(damageFor(info)).name},
                     {"ablation", toJson(subject.mask.ablation())}});
    return json;
}

std::string SentenceAnalysis::text() const {
    std::string text;
    const auto shown = listed(top > 0 ? top : usualTop);
    for (const int example : shown)
        text += rowText(sentences, example);
    if (subject.info().task->classifies)
        text += toText({"", classCsvOf(sentences)});
    return fmt::format("{}Examples: {}; matching: {}; shown: {}\n{}\n", text, sentences.size(), listed(0).size(),
                       shown.size(), summary());
}

std::map<std::filesystem::path, std::string> SentenceAnalysis::files(const std::filesystem::path& csv) const {
    auto files = Analysis::files(csv);
    if (!classesFile.empty())
        files[classesFile] = toCsv(classCsvOf(sentences));
    return files;
}

void SentenceAnalysis::transfer(const Archive& archive) {
    transferSet(archive, subject.set);
    std::vector<SentenceRow> rows(sentences.size());
    for (int example = 0; example < sentences.size(); ++example)
        rows[example] = *sentences.row(example);
    archive("mask", subject.mask)("decoding", subject.decoding)("rows", rows);
    // Rows beside other texts than their own would mislead, however they were marked.
    if (!archive.isReading() || archive.context().changedSets.contains(subject.set))
        return;
    const auto& info = subject.info();
    archive.require(rows.size() == info.examples.size(), "have a row for each example");
    const auto isLabel = [&info](int label) {
        return !info.task->classifies || (label >= 0 && label < std::ssize(info.labels));
    };
    for (int example = 0; auto& row : rows) {
        archive.require(isLabel(row.before.label) && isLabel(row.after.label) && isLabel(row.gold.value_or(0)),
                        "have only the model's labels");
        row.index = example++;
    }
    prepare();
    sentences.add({std::move(rows)});
}

} // namespace headscope
