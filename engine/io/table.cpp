#include "engine/io/table.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>

namespace headscope {
namespace {

using Rows = std::vector<Table::Row>;

Rows splitLiterally(const std::vector<std::string>& lines) {
    Rows rows;
    for (const auto& line : lines)
        rows.push_back({static_cast<int>(rows.size()) + 1, split(line, '\t')});
    return rows;
}

/// Reads the quoted field that opens at `at`, and moves past it. Nothing if it never closes.
std::optional<std::string> readQuoted(const std::string& text, std::size_t& at) {
    std::string cell;
    while (true) {
        const auto quote = text.find('"', at + 1);
        if (quote == std::string::npos)
            return std::nullopt;
        cell.append(text, at + 1, quote - at - 1);
        at = quote + 1;
        if (text[at] != '"')
            return cell;
        cell += '"';
    }
}

/// Nothing if any quote is not part of a well-formed quoted field.
std::optional<Rows> splitQuoted(const std::vector<std::string>& lines) {
    const auto text = join(lines, "\n") + '\n';
    Rows rows;
    int line = 1;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (at == 0 || text[at - 1] == '\n')
            rows.push_back({line++});
        std::optional<std::string> cell;
        if (text[at] == '"') {
            cell = readQuoted(text, at);
        } else {
            const auto end = text.find_first_of("\t\n\"", at);
            cell = text.substr(at, end - at);
            at = end;
        }
        if (!cell || (text[at] != '\t' && text[at] != '\n'))
            return std::nullopt;
        line += static_cast<int>(std::ranges::count(*cell, '\n'));
        rows.back().cells.push_back(std::move(*cell));
    }
    return rows;
}

} // namespace

Table::Table(fs::path path, const std::vector<std::string>& lines) : m_path(std::move(path)) {
    auto quoted = splitQuoted(lines);
    m_rows = quoted ? std::move(*quoted) : splitLiterally(lines);
    std::erase_if(m_rows, [](const Row& row) { return row.cells.size() == 1 && trimmed(row.cells.front()).empty(); });
    // Spreadsheets save blank rows as tabs. Between examples, such a row keeps outputs in line with the file.
    const auto hasText = [](const Row& row) { return !trimmed(join(row.cells, "")).empty(); };
    m_rows.erase(std::find_if(m_rows.rbegin(), m_rows.rend(), hasText).base(), m_rows.end());
    m_rows.erase(m_rows.begin(), std::ranges::find_if(m_rows, hasText));
    if (m_rows.empty())
        throw InputError(m_path.string(), " is empty. A table needs a header line and at least one example.");
    for (const auto& name : m_rows.front().cells)
        m_header.push_back(trimmed(name));
    m_rows.erase(m_rows.begin());
    for (const auto& row : m_rows)
        for (auto extra = m_header.size(); extra < row.cells.size(); ++extra)
            if (!trimmed(row.cells[extra]).empty())
                throw InputError(m_path.string(), ", line ", row.line, ": ", row.cells.size(), " cells under a header ",
                                 "of ", m_header.size(),
                                 ". Remove the stray tab, or put the header on the first line.");
}

std::optional<int> Table::firstMultilineRow() const {
    for (const auto& row : m_rows)
        for (const auto& cell : row.cells)
            if (cell.find('\n') != std::string::npos)
                return row.line;
    return std::nullopt;
}

std::optional<std::size_t> Table::findColumn(const std::vector<std::string>& names) const {
    for (const auto& name : names)
        if (const auto found = std::ranges::find(m_header, asciiLower(name), asciiLower); found != m_header.end())
            return found - m_header.begin();
    return std::nullopt;
}

std::size_t Table::column(const std::string& nameOrNumber) const {
    if (const auto named = findColumn({nameOrNumber}))
        return *named;
    const int number = parseInteger(nameOrNumber).value_or(0);
    if (number < 1 || number > std::ssize(m_header))
        throw InputError(m_path.string(), " has no column '", nameOrNumber,
                         "'. Its columns are: ", join(m_header, ", "), ".");
    return number - 1;
}

const std::string& Table::cell(const Row& row, std::size_t column) const {
    if (column >= row.cells.size())
        throw InputError(m_path.string(), ", line ", row.line, ": no cell for column '", m_header[column],
                         "'. Separate the cells with tabs.");
    return row.cells[column];
}

} // namespace headscope
