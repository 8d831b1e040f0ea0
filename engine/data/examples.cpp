#include "engine/data/examples.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/data/columnclues.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <utility>

namespace headscope {
namespace {

/// Bounds the cells kept of a wide, sparse table.
constexpr std::size_t mostOtherColumns = 64;

/// Counts of rows, by what is to be said of them.
class Tally {
public:
    void add(std::string_view remark, int line) { ++m_entries.try_emplace(remark, line, 0).first->second.second; }

    std::vector<std::string> sentences() const {
        std::vector<std::string> sentences;
        sentences.reserve(m_entries.size());
        for (const auto& [remark, entry] : m_entries)
            sentences.push_back(concat(remark, ": ", entry.second, entry.second > 1 ? ", the first" : ",", " on line ",
                                       entry.first, "."));
        return sentences;
    }

private:
    /// The first line, and the count.
    std::map<std::string_view, std::pair<int, int>> m_entries;
};

/// GLUE's SNLI and MNLI end in each annotator's label and then the agreed one, and some rows have fewer annotators.
std::size_t labelColumnOf(const Table& table, std::size_t row, std::size_t column) {
    const auto width = table.width(row);
    if (!table.isPositional || column + 1 != table.columns.size() || width > column || width == 0)
        return column;
    const auto name = plainName(table.columns[width - 1]);
    const bool isAnnotators = name.starts_with("label") && parseInteger(std::string_view(name).substr(5));
    return isAnnotators && plainName(table.columns[column]) == "goldlabel" ? width - 1 : column;
}

std::string labelOf(const Table& table, std::size_t row, const Columns& columns) {
    return trimmed(table.cell(row, labelColumnOf(table, row, columns.answers.front())));
}

/// MNLI and SNLI mark a row without an agreed label with "-", and the Hub's data sets with -1.
/// R, pandas, SQL and spreadsheets have words of their own.
bool isMissing(const std::string& label, const Columns& columns, const DataOptions& options,
               Task task = classification()) {
    constexpr std::array blanks{"na", "n/a", "#n/a", "<na>", "nan", "null", "none"};
    const auto lower = asciiLower(label);
    if (std::ranges::count(blanks, lower) > 0 && !options.isTakenAsIs && (lower != "none" || task->makesNumbers()))
        return std::ranges::count(options.labels, lower, asciiLower) +
                   std::ranges::count(columns.outputs, lower, asciiLower) ==
               0;
    if (task->makesNumbers())
        return label.empty() || label == "-";
    const auto isMinusOne = [](const std::string& text) { return parseNumber(text) == -1.0; };
    if (label == "-")
        return std::ranges::count(options.labels, label) == 0;
    return label.empty() || (isMinusOne(label) && std::ranges::none_of(options.labels, isMinusOne));
}

/// Whether -1 seems to be a class, as in sentiment data with the labels -1 and 1. If so, the first row that has it.
std::optional<std::size_t> findMinusOneAsClass(const Table& table, const Columns& columns) {
    std::optional<std::size_t> first;
    std::size_t count = 0;
    bool hasZero = false;
    bool hasOne = false;
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        const auto number = parseNumber(labelOf(table, row, columns));
        hasZero = hasZero || number == 0.0;
        hasOne = hasOne || number == 1.0;
        if (number == -1.0 && count++ == 0)
            first = row;
    }
    const bool isCommon = count >= 5 && 10 * count > table.rowCount();
    return (hasOne && !hasZero) || (isCommon && hasZero) ? first : std::nullopt;
}

bool isBroken(const Table& table, std::size_t row, const Columns& columns, Task task) {
    if (!table.isPositional)
        return false;
    auto last =
        std::max({*columns.text, columns.pair.value_or(0), columns.wrong.value_or(0), columns.corrupted.value_or(0)});
    if (!columns.answers.empty())
        last = std::max(last, task->hasReferences ? columns.answers.front()
                                                  : labelColumnOf(table, row, columns.answers.front()));
    // An empty name at the header's end is an exporter's stray separator, and must not hide one in a row.
    auto width = table.columns.size();
    while (width > last + 1 && table.columns[width - 1].empty())
        --width;
    return last >= table.width(row) || table.filledWidth(row) > width;
}

/// A few broken rows, as QQP has, are left out. More of them mean that the file is not what it seems.
void requireFewBrokenRows(const Table& table, const Columns& columns, Task task) {
    std::size_t count = 0;
    std::size_t first = 0;
    for (std::size_t row = 0; row < table.rowCount(); ++row)
        if (isBroken(table, row, columns, task) && count++ == 0)
            first = row;
    if (100 * count <= table.rowCount())
        return;
    const auto width = table.width(first);
    throw InputError(table.place(first), table.quote(first), " has ", width, width == 1 ? " cell" : " cells",
                     ", which do not fit the table's columns (", excerpt(join(table.columns, " | ")),
                     "). Rows like this: ", count, " of ", table.rowCount(),
                     ". Give each row every cell, and put a cell that holds the separator or a line break in quotes.");
}

bool repeatsHeader(const Table& table, std::size_t row) {
    if (!table.isPositional || !table.hasNames || table.columns.size() < 2)
        return false;
    for (std::size_t column = 0; column < table.columns.size(); ++column)
        if (table.cell(row, column) != table.columns[column])
            return false;
    return true;
}

std::vector<std::string> referencesOf(const Table& table, std::size_t row, const Columns& columns) {
    std::vector<std::string> references;
    for (const auto column : columns.answers)
        std::ranges::move(table.values(row, column), std::back_inserter(references));
    // Beside other references, an empty cell only means that this source has fewer.
    if (std::ranges::all_of(references, isBlank))
        references.resize(std::min<std::size_t>(references.size(), 1));
    else
        std::erase_if(references, isBlank);
    return references;
}

void requireSingleValues(const Table& table, std::size_t row, const Columns& columns, Task task) {
    const auto require = [&](std::optional<std::size_t> column, const char* remedy) {
        if (column && table.valueCount(row, *column) > 1)
            throw InputError(table.place(row), "'", excerpt(table.columns[*column]), "' holds ",
                             table.valueCount(row, *column), " values. ", remedy);
    };
    require(columns.text, "Join them into one text, or choose another column (--text-column).");
    require(columns.pair, "Join them into one text, or choose another column (--pair-column).");
    if ((task->hasLabels || task->makesNumbers()) && !columns.answers.empty())
        require(columns.answers.front(), "Give each example one label, or choose another column (--label-column).");
    if (columns.wrong) {
        require(columns.answers.front(), "Give each row one right answer, or choose another column (--right-column).");
        require(columns.wrong, "Give each row one wrong answer, or choose another column (--wrong-column).");
        require(columns.corrupted,
                "Give each row one corrupted prompt, or choose another column (--corrupted-column).");
    }
}

/// What the examples can be sliced by.
std::vector<std::size_t> otherColumns(const Table& table, const Columns& columns, Task task) {
    std::vector<std::size_t> others;
    for (std::size_t column = 0; column < table.columns.size() && !table.holdsLanguages; ++column) {
        const bool isAnswer = !task->hasLabels && std::ranges::count(columns.answers, column) > 0;
        const bool isText = column == columns.text || column == columns.pair || column == columns.corrupted;
        if (!isText && !isAnswer && column != columns.wrong && others.size() < mostOtherColumns)
            others.push_back(column);
    }
    return others;
}

std::string_view readContrast(Contrast& contrast, const Table& table, std::size_t row, const Columns& columns) {
    contrast.right = table.cell(row, columns.answers.front());
    contrast.wrong = table.cell(row, *columns.wrong);
    if (columns.corrupted)
        contrast.corrupted = table.cell(row, *columns.corrupted);
    if (isBlank(contrast.right) || isBlank(contrast.wrong))
        return "Rows left out because they lack the right or the wrong answer";
    return contrast.corrupted && isBlank(*contrast.corrupted) ? "Rows left out because they have no corrupted prompt"
                                                              : "";
}

/// Fills the example, or says why the row is left out.
std::string_view readRow(Example& example, const Table& table, std::size_t row, const Columns& columns,
                         const DataOptions& options, Task task) {
    if (isBroken(table, row, columns, task))
        return "Rows left out because they have too few or too many cells";
    if (repeatsHeader(table, row))
        return "Rows left out because they repeat the header";
    requireSingleValues(table, row, columns, task);
    example = {.text = std::string(table.cell(row, *columns.text)), .line = table.line(row)};
    if (columns.pair)
        example.pair = table.cell(row, *columns.pair);
    if (table.valueCount(row, *columns.text) == 0 || (columns.pair && table.valueCount(row, *columns.pair) == 0) ||
        (columns.answers.empty() && isBlank(example.text) && isBlank(example.pair.value_or(""))))
        return "Rows left out because they have no text";
    if (columns.answers.empty())
        return {};
    if (columns.wrong)
        return readContrast(example.contrast.emplace(), table, row, columns);
    if (task->hasReferences) {
        example.references = referencesOf(table, row, columns);
        return example.references.empty() ? "Rows left out because they have no reference" : "";
    }
    example.label = labelOf(table, row, columns);
    if (isMissing(example.label, columns, options, task))
        return "Rows left out because they have no label";
    if (task->makesNumbers() && example.pair && (isBlank(example.text) || isBlank(*example.pair)))
        return "Rows left out because they have only one of the two texts";
    if (task->makesNumbers())
        example.scores = {scoreIn(table, row, std::exchange(example.label, {}))};
    return {};
}

} // namespace

bool holdsAnswers(const Table& table, const Columns& columns, const DataOptions& options, Task task) {
    // A test split with hidden scores has -1 in every row.
    bool isHidden = task->makesNumbers() && !columns.answers.empty();
    for (std::size_t row = 0; isHidden && row < table.rowCount(); ++row)
        isHidden = parseNumber(labelOf(table, row, columns)) == -1.0;
    if (isHidden)
        return false;
    for (std::size_t row = 0; !columns.answers.empty() && row < table.rowCount(); ++row)
        if (task->hasReferences ? !std::ranges::all_of(referencesOf(table, row, columns), isBlank)
                                : !isMissing(labelOf(table, row, columns), columns, options, task))
            return true;
    return false;
}

std::vector<std::string> distinctLabels(const Table& table, const Columns& columns, const DataOptions& options,
                                        std::size_t most) {
    const bool keepsMinusOne = findMinusOneAsClass(table, columns).has_value();
    std::set<std::string> labels;
    for (std::size_t row = 0; row < table.rowCount() && labels.size() <= most; ++row) {
        if (repeatsHeader(table, row) || (columns.text && isBroken(table, row, columns, classification())))
            continue;
        auto label = labelOf(table, row, columns);
        if (!isMissing(label, columns, options) || (keepsMinusOne && parseNumber(label)))
            labels.insert(std::move(label));
    }
    return labels.size() > most ? std::vector<std::string>() : std::vector(labels.begin(), labels.end());
}

void addExamples(Dataset& dataset, const Table& table, const Columns& columns, const DataOptions& options, Task task) {
    requireFewBrokenRows(table, columns, task);
    if (task->hasLabels && !columns.answers.empty() && options.labels.empty())
        if (const auto row = findMinusOneAsClass(table, columns))
            throw InputError(table.place(*row), "the label -1 could be a class, or mark rows without a label. List ",
                             "the data's label for each model output: with -1 if it is a class (--labels=-1,1), ",
                             "without it to leave those rows out (--labels 0,1).");
    constexpr std::size_t mostLabels = 10'000;
    if (task->hasLabels && !columns.answers.empty() && options.limit > 0)
        dataset.labelsOfWholeFile = distinctLabels(table, columns, options, mostLabels);
    const auto others = otherColumns(table, columns, task);
    for (const auto column : others)
        dataset.columns.push_back(table.columns[column]);
    Tally tally;
    int lastLine = 0;
    bool hasText = false;
    auto& examples = dataset.examples;
    const std::size_t wanted = options.limit > 0 ? options.limit : table.rowCount();
    examples.reserve(std::min(wanted, table.rowCount()));
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        hasText = hasText || !isBlank(table.cell(row, *columns.text));
        if (examples.size() == wanted)
            continue;
        lastLine = table.line(row);
        Example example;
        if (const auto reason = readRow(example, table, row, columns, options, task); !reason.empty()) {
            tally.add(reason, lastLine);
            continue;
        }
        if (isBlank(example.text))
            tally.add("Examples with an empty text", lastLine);
        if (!example.references.empty() && isBlank(example.references.front()))
            tally.add("Examples with an empty reference", lastLine);
        for (const auto column : others)
            example.cells.emplace_back(table.cell(row, column));
        examples.push_back(std::move(example));
    }
    for (const int line : table.emptyLines)
        if (line > table.line(0) && line < lastLine)
            tally.add("Rows left out because they are empty", line);
    if (!hasText)
        throw InputError(table.path.string(), ": column '", excerpt(table.columns[*columns.text]),
                         "' is empty in every row. Choose the column that has the text (--text-column).");
    const auto sentences = tally.sentences();
    if (examples.empty())
        throw InputError(table.path.string(), " has no usable example. ", join(sentences, " "),
                         " Fill them in, or choose other columns (--text-column, ",
                         columns.wrong ? "--right-column, --wrong-column)." : "--label-column).");
    dataset.notes.insert(dataset.notes.end(), sentences.begin(), sentences.end());
}

void addExamples(Dataset& dataset, const Table& table, const Layout& layout, std::size_t wanted) {
    std::vector<std::size_t> others;
    for (std::size_t column = 0; column < table.columns.size() && others.size() < mostOtherColumns; ++column) {
        if (std::ranges::count(layout.columns, column) == 0 && table.valueCount(0, column) <= 1) {
            others.push_back(column);
            dataset.columns.push_back(table.columns[column]);
            if (layout.task->hasMessages && ColumnSample(table, column).isProse())
                dataset.notes.push_back(
                    concat("Text that is not used: column '", excerpt(table.columns[column]), "'."));
        }
    }
    Tally tally;
    const auto count = layout.rows.empty() ? table.rowCount() : layout.rows.size();
    for (std::size_t index = 0; index < count && dataset.examples.size() < wanted; ++index) {
        const auto row = layout.rows.empty() ? index : layout.rows[index];
        Example example{.line = table.line(row)};
        const bool isTooWide = table.isPositional && table.filledWidth(row) > table.columns.size();
        const auto reason = isTooWide                   ? "Rows left out because they have too many cells"
                            : repeatsHeader(table, row) ? "Rows left out because they repeat the header"
                                                        : layout.read(example, row);
        if (!reason.empty()) {
            tally.add(reason, example.line);
            continue;
        }
        for (const auto column : others)
            example.cells.emplace_back(table.cell(row, column));
        dataset.examples.push_back(std::move(example));
    }
    const auto sentences = tally.sentences();
    if (dataset.examples.empty())
        throw InputError(table.path.string(), " has no usable example for ", layout.task->name, ". ",
                         join(sentences, " "));
    dataset.notes.insert(dataset.notes.end(), sentences.begin(), sentences.end());
}

} // namespace headscope
