#include "engine/data/header.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/data/columnclues.h"

#include <algorithm>
#include <map>

namespace headscope {
namespace {

constexpr std::size_t mostTitleRows = 20;

std::size_t filledCells(const Table& table, std::size_t row) {
    std::size_t count = 0;
    for (std::size_t column = 0; column < table.width(row); ++column)
        count += isBlank(table.cell(row, column)) ? 0 : 1;
    return count;
}

bool headsLists(const Table& table, std::size_t row, std::size_t column) {
    const auto isList = [&](std::size_t own) {
        const auto start = table.cell(own, column).substr(0, 2);
        return start == "['" || start == "[\"" || start == "[{";
    };
    return row + 1 < table.rowCount() && !table.cell(row, column).starts_with('[') && isList(row + 1);
}

int scoreAsHeader(const Table& table, std::size_t row, const DataOptions& options) {
    const auto isChosen = [](const std::string& name, const std::string& choice) {
        return !name.empty() && !parseInteger(choice) && name == plainName(choice);
    };
    bool namesText = false;
    bool namesAnswer = false;
    bool namesPrompt = false;
    bool namesRight = false;
    bool namesWrong = false;
    for (std::size_t column = 0; column < table.width(row); ++column) {
        const auto name = plainName(table.cell(row, column));
        namesText =
            namesText || isTextName(name) || headsLists(table, row, column) || isChosen(name, options.textColumn);
        namesAnswer = namesAnswer || isAnswerName(name) || isChosen(name, options.labelColumn);
        namesPrompt = namesPrompt || std::ranges::count(promptNames(), name) > 0;
        namesRight =
            namesRight || std::ranges::count(rightAnswerNames(), name) > 0 || isChosen(name, options.rightColumn);
        namesWrong =
            namesWrong || std::ranges::count(wrongAnswerNames(), name) > 0 || isChosen(name, options.wrongColumn);
    }
    // One such word may be a label, and two may be a row's answers.
    if (namesRight && namesWrong && (namesPrompt || namesText))
        namesText = namesAnswer = true;
    return (namesText ? 2 : 0) + (namesAnswer ? 1 : 0);
}

/// pandas writes "0", "1" and so on above columns that have no names, after an empty cell for its index.
bool countsFromZero(const Table& table, std::size_t row) {
    const std::size_t first = table.cell(row, 0).empty() ? 1 : 0;
    for (auto column = first; column < table.width(row); ++column)
        if (table.cell(row, column) != std::to_string(column - first))
            return false;
    return true;
}

enum class RowKind { Header, Data, Unclear };

/// For a row without known names: whether it differs in kind from the rows below.
RowKind judgeRow(const Table& table, std::size_t row) {
    if (countsFromZero(table, row))
        return RowKind::Header;
    if (!holdsOnlyNames(table, row))
        return RowKind::Data;
    bool standsOut = false;
    for (std::size_t column = 0; column < table.width(row); ++column) {
        const auto cell = trimmed(table.cell(row, column));
        if (cell.empty())
            continue;
        const ColumnSample below(table, column, row + 1);
        if (below.contains(cell))
            return RowKind::Data;
        standsOut = standsOut || below.isNumeric() || below.isProse() || below.repeats();
    }
    if (standsOut)
        return RowKind::Header;
    return table.width(row) > 1 ? RowKind::Unclear : RowKind::Data;
}

std::optional<std::size_t> findUnnamedHeader(const Table& table, const DataOptions& options) {
    std::size_t row = 0;
    if (commonWidth(table) > 1)
        while (row < std::min(mostTitleRows, table.rowCount() - 1) && filledCells(table, row) == 1)
            ++row;
    if (filledCells(table, row) == 1)
        row = 0;
    if (options.header == HeaderRow::Present)
        return row;
    const auto verdict = judgeRow(table, row);
    if (verdict == RowKind::Unclear)
        throw InputError(table.place(row), table.quote(row), " could be column names or an example. Say whether ",
                         "the file has a header (--header yes or --header no).");
    return verdict == RowKind::Header ? std::optional(row) : std::nullopt;
}

/// R writes a name before each row, and nothing above those in the header.
bool hasRowNames(const Table& table, std::size_t header) {
    std::unordered_set<std::string_view> names;
    bool fillsLastCell = false;
    for (auto row = header + 1; row < table.rowCount(); ++row) {
        const auto name = table.cell(row, 0);
        if (table.width(row) != table.width(header) + 1 || !names.insert(name).second ||
            name.find(' ') != std::string_view::npos || name.find_first_of("0123456789") == std::string_view::npos)
            return false;
        // A comma in each text, or a separator after each row, widens the rows too.
        const auto last = table.cell(row, table.filledWidth(header));
        fillsLastCell = fillsLastCell || (!last.empty() && !last.starts_with(' '));
    }
    return fillsLastCell && (names.size() > 2 || (names.contains("1") && names.contains("2")));
}

} // namespace

std::optional<NamedHeader> findNamedHeader(const Table& table, const DataOptions& options) {
    std::optional<NamedHeader> best;
    if (options.header == HeaderRow::Absent)
        return best;
    std::size_t fullestAbove = 0;
    for (std::size_t row = 0; row < std::min(mostTitleRows + 1, table.rowCount()); ++row) {
        const NamedHeader header{row, scoreAsHeader(table, row, options)};
        const auto filled = filledCells(table, row);
        // One known word could as well be an example, unless all above it looks like a title.
        const bool followsTitle = filled > fullestAbove || (row > 0 && row < 5 && filled == fullestAbove &&
                                                            table.line(row) > table.line(row - 1) + 1);
        if (header.score > (best ? best->score : 0) &&
            (header.namesTextAndAnswer() || (followsTitle && holdsOnlyNames(table, row))))
            best = header;
        fullestAbove = std::max(fullestAbove, filled);
    }
    return best;
}

bool holdsOnlyNames(const Table& table, std::size_t row) {
    for (std::size_t column = 0; column < table.width(row); ++column)
        if (!couldBeName(table.cell(row, column)))
            return false;
    return true;
}

std::size_t commonWidth(const Table& table) {
    constexpr std::size_t sampleRows = 200;
    std::map<std::size_t, int, std::greater<>> rowsOfWidth{{0, 0}};
    for (std::size_t row = 0; row < std::min(sampleRows, table.rowCount()); ++row)
        ++rowsOfWidth[table.width(row)];
    return std::ranges::max_element(rowsOfWidth, {}, [](const auto& entry) { return entry.second; })->first;
}

void takeHeader(Table& table, const DataOptions& options, std::vector<std::string>& notes) {
    table.numberColumns(commonWidth(table));
    if (options.header == HeaderRow::Absent)
        return;
    const auto named = findNamedHeader(table, options);
    const auto header = named ? named->row : findUnnamedHeader(table, options);
    if (!header) {
        notes.push_back(concat("No header was found, so line ", table.line(0), " is taken as an example. If it is ",
                               "the header, say so (--header yes)."));
        return;
    }
    const auto row = *header;
    if (row > 0)
        notes.push_back(concat("The header is on line ", table.line(row), ". Rows left out above it: ", row,
                               ", beginning with ", table.quote(0), "."));
    const auto extension = extensionOf(table.path);
    const bool couldBePlainText = table.width(row) == 1 && extension != ".csv" && extension != ".tsv";
    if (options.header == HeaderRow::Detect && (!named || couldBePlainText))
        notes.push_back(concat("Line ", table.line(row), " is taken as the header: ", table.quote(row),
                               ". If it is an example, say so (--header no)."));
    table.numberColumns(table.width(row));
    table.hasNames = !countsFromZero(table, row);
    table.hasDoubtfulNames = table.hasNames && !named && options.header == HeaderRow::Detect;
    for (std::size_t column = 0; table.hasNames && column < table.columns.size(); ++column)
        table.columns[column] = trimmed(table.cell(row, column));
    if (table.hasNames && hasRowNames(table, row)) {
        table.columns.insert(table.columns.begin(), "index");
        notes.emplace_back("Each row has one more cell than the header, so its first is taken as its name, as in R.");
    }
    table.dropFirstRows(row + 1);
}

} // namespace headscope
