#include "engine/io/dataset.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/io/table.h"

#include <algorithm>

namespace headscope {
namespace {

using Names = std::vector<std::string>;
using Lines = std::vector<std::string>;

struct PairNames {
    const char* first;
    const char* second;
};

constexpr std::array pairNames{PairNames{"sentence1", "sentence2"}, PairNames{"premise", "hypothesis"},
                               PairNames{"question1", "question2"}, PairNames{"question", "sentence"},
                               PairNames{"text1", "text2"},         PairNames{"text_a", "text_b"},
                               PairNames{"text", "text_pair"},      PairNames{"#1 string", "#2 string"}};

Names textNames(Task task) {
    if (task == Task::Translation)
        return {"source", "src", "text", "sentence", "input"};
    return {"sentence", "text", "review", "tweet", "input", "content"};
}

Names answerNames(Task task) {
    if (task == Task::Translation)
        return {"target", "reference", "tgt", "ref", "translation", "output"};
    return {"gold_label", "label", "labels", "class", "category", "sentiment", "is_duplicate", "quality", "target"};
}

struct Columns {
    std::size_t text = 0;
    std::optional<std::size_t> pair;
    std::size_t answer = 0;
};

Columns findColumns(const Table& table, const DataOptions& options, Task task) {
    const auto require = [&](const std::string& chosen, const Names& usual, const char* what, const char* flag) {
        if (const auto column = chosen.empty() ? table.findColumn(usual) : table.column(chosen))
            return *column;
        throw InputError(options.path.string(), " has no ", what, " column: its header reads '",
                         excerpt(join(table.header(), " | ")), "'. Call one '", what, "', or choose it (", flag,
                         "). Columns are separated by tabs.");
    };
    Columns columns;
    auto usualText = textNames(task);
    if (!options.pairColumn.empty()) {
        if (task == Task::Translation)
            throw InputError("A translator takes one text, not a pair. Leave out the pair column.");
        columns.pair = table.column(options.pairColumn);
    }
    for (const auto& names : pairNames) {
        const auto first = table.findColumn({names.first});
        const auto second = table.findColumn({names.second});
        if (task == Task::Classification && first && second &&
            (options.textColumn.empty() || table.column(options.textColumn) == first)) {
            usualText = {names.first};
            columns.pair = columns.pair ? columns.pair : second;
            break;
        }
    }
    columns.text = require(options.textColumn, usualText, "text", "--text-column");
    columns.answer = require(options.labelColumn, answerNames(task), task == Task::Translation ? "reference" : "label",
                             "--label-column");
    if (columns.text == columns.pair || columns.text == columns.answer)
        throw InputError(options.path.string(), ": the column '", excerpt(table.header()[columns.text]),
                         "' is taken as the text and as something else. Choose the text column (--text-column).");
    return columns;
}

Dataset readTable(const DataOptions& options, const Lines& lines, Task task) {
    const Table table(options.path, lines);
    const auto columns = findColumns(table, options, task);
    Dataset dataset;
    if (parseInteger(options.textColumn) && parseInteger(options.labelColumn))
        dataset.notes.push_back("The first line is taken as the header: " + excerpt(join(table.header(), " | ")));
    if (const auto line = table.firstMultilineRow())
        dataset.notes.push_back(
            concat("A quoted cell on line ", *line, " goes on over the next line, as one example."));
    int unlabelled = 0;
    for (const auto& row : table.rows()) {
        if (options.limit > 0 && std::ssize(dataset.examples) == options.limit)
            break;
        Example example{.text = table.cell(row, columns.text), .line = row.line};
        if (columns.pair)
            example.pair = table.cell(row, *columns.pair);
        if (task == Task::Translation)
            example.references = {table.cell(row, columns.answer)};
        else
            example.label = trimmed(table.cell(row, columns.answer));
        // MNLI and SNLI mark a row without an agreed label with "-".
        if (task == Task::Classification && (example.label.empty() || example.label == "-"))
            ++unlabelled;
        else
            dataset.examples.push_back(std::move(example));
    }
    if (unlabelled > 0)
        dataset.notes.push_back(concat("Rows left out because they have no label: ", unlabelled, "."));
    return dataset;
}

void requireSupportedFormat(const fs::path& path) {
    const auto extension = asciiLower(path.extension().string());
    for (const char* unsupported : {".csv", ".json", ".jsonl", ".tmx", ".parquet", ".xlsx", ".gz", ".zip"})
        if (extension == unsupported)
            throw InputError(path.string(), ": Headscope does not read ", extension, " files. Save the data as TSV ",
                             "with a header, or as plain text with one example a line.");
}

bool looksLikeTable(const DataOptions& options, const Lines& lines, Task task) {
    if (task == Task::Classification || asciiLower(options.path.extension().string()) == ".tsv" ||
        !options.textColumn.empty() || !options.labelColumn.empty())
        return true;
    return !lines.empty() && lines.front().find('\t') != std::string::npos &&
           Table(options.path, {lines.front()}).findColumn(textNames(task));
}

std::vector<Example> alignWithReferences(const fs::path& path, const Lines& sources,
                                         const std::vector<fs::path>& references) {
    std::vector<Example> examples;
    for (const auto& line : sources)
        examples.push_back({.text = line, .line = static_cast<int>(examples.size()) + 1});
    for (const auto& reference : references) {
        auto lines = readLines(reference);
        if (lines.size() != examples.size())
            throw InputError("The files are misaligned: ", path.string(), " has ", examples.size(), " lines but ",
                             reference.string(), " has ", lines.size(), ". Each line needs its translation on the ",
                             "same line, empty lines included.");
        for (std::size_t index = 0; index < lines.size(); ++index)
            examples[index].references.push_back(std::move(lines[index]));
    }
    if (examples.empty())
        throw InputError(path.string(), " is empty. Put one example on each line.");
    return examples;
}

} // namespace

std::vector<Example> readParallelText(const fs::path& path, const std::vector<fs::path>& references) {
    return alignWithReferences(path, readLines(path), references);
}

DataPreview previewDataset(const DataOptions& options, Task task) {
    constexpr std::size_t shownRows = 20;
    DataPreview preview{.columns = {"text"}, .textColumn = 0};
    try {
        auto dataset = readDataset(options, task);
        preview.examples = static_cast<int>(dataset.examples.size());
        preview.notes = std::move(dataset.notes);
        for (std::size_t row = 0; row < std::min(shownRows, dataset.examples.size()); ++row)
            preview.rows.push_back({dataset.examples[row].text});
    } catch (const InputError& error) {
        preview.problem = error.what();
    }
    return preview;
}

Dataset readDataset(const DataOptions& options, Task task) {
    requireSupportedFormat(options.path);
    // Read once, because it may be a pipe.
    const auto lines = readLines(options.path);
    if (options.references.empty()) {
        if (!looksLikeTable(options, lines, task))
            throw InputError(options.path.string(), " has no reference translations. Name their file (--ref), or ",
                             "use a TSV file with the columns 'source' and 'target'.");
        auto dataset = readTable(options, lines, task);
        if (dataset.examples.empty())
            throw InputError(options.path.string(), " has a header but no labelled example.");
        return dataset;
    }
    if (task == Task::Classification)
        throw InputError("This model is a classifier, so it takes no reference file. Give it a TSV file with the ",
                         "columns 'sentence' and 'label'.");
    if (looksLikeTable(options, lines, task))
        throw InputError(options.path.string(), " is a table, so its references belong in its 'target' column. ",
                         "A reference file goes with plain text.");
    Dataset dataset{alignWithReferences(options.path, lines, options.references)};
    if (options.limit > 0 && std::ssize(dataset.examples) > options.limit)
        dataset.examples.resize(options.limit);
    return dataset;
}

} // namespace headscope
