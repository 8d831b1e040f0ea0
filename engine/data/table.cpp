#include "engine/data/table.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>

namespace headscope {

void Table::startRow(int line) {
    m_rows.push_back({line, static_cast<std::uint32_t>(m_cells.size())});
    requireAtMost(DataLimits::rows, m_rows.size() + emptyLines.size(), "rows");
}

void Table::addCell(std::size_t column, std::string_view text) {
    requireAtMost(DataLimits::textBytes, text.size(), "bytes in one line or cell");
    requireAtMost(DataLimits::columns, column + 1, "columns");
    requireAtMost(DataLimits::cells, m_cells.size() + 1, "cells");
    m_cells.push_back({m_text.size(), static_cast<std::uint32_t>(text.size()), static_cast<std::uint32_t>(column)});
    m_text += text;
}

void Table::addCell(const std::string& name, std::string_view text) {
    requireAtMost(DataLimits::nameBytes, name.size(), "bytes in a column's name");
    const auto [entry, isNew] = m_columnOfName.try_emplace(name, columns.size());
    if (isNew)
        columns.push_back(name);
    hasNames = true;
    addCell(entry->second, text);
}

void Table::finishRow() {
    const auto cells = std::span(m_cells).subspan(m_rows.back().firstCell);
    if (!std::ranges::is_sorted(cells, {}, &Cell::column))
        std::ranges::stable_sort(cells, {}, &Cell::column);
}

void Table::finishRowUnlessBlank() {
    finishRow();
    if (filledWidth(m_rows.size() - 1) > 0)
        return;
    emptyLines.push_back(m_rows.back().line);
    m_cells.resize(m_rows.back().firstCell);
    m_rows.pop_back();
}

void Table::append(const Table& next) {
    if ((isPositional || next.isPositional) && (columns != next.columns || isPositional != next.isPositional))
        throw InputError(next.path.string(), " has other columns (", excerpt(join(next.columns, ", ")),
                         ") than the files before it (", excerpt(join(columns, ", ")), "). Choose one file.");
    for (std::size_t column = 0; column < columns.size(); ++column)
        m_columnOfName.try_emplace(columns[column], column);
    const int linesBefore = m_rows.empty() ? 0 : m_rows.back().line;
    for (std::size_t row = 0; row < next.rowCount(); ++row) {
        startRow(linesBefore + next.line(row));
        for (const auto& cell : next.cellsOf(row))
            isPositional ? addCell(cell.column, next.textOf(cell))
                         : addCell(next.columns[cell.column], next.textOf(cell));
        finishRow();
    }
    for (const int line : next.emptyLines)
        emptyLines.push_back(linesBefore + line);
    segmentIds.clear();
}

void Table::dropFirstRows(std::size_t count) {
    m_rows.erase(m_rows.begin(), m_rows.begin() + static_cast<std::ptrdiff_t>(count));
}

void Table::numberColumns(std::size_t count) {
    columns.clear();
    while (columns.size() < count)
        columns.push_back(std::to_string(columns.size() + 1));
}

std::size_t Table::width(std::size_t row) const {
    const auto cells = cellsOf(row);
    return cells.empty() ? 0 : cells.back().column + 1;
}

std::size_t Table::filledWidth(std::size_t row) const {
    const auto cells = cellsOf(row);
    const auto last = std::find_if(cells.rbegin(), cells.rend(), [this](auto cell) { return !isBlank(textOf(cell)); });
    return last == cells.rend() ? 0 : last->column + 1;
}

std::string_view Table::cell(std::size_t row, std::size_t column) const {
    const auto cells = cellsAt(row, column);
    return cells.empty() ? std::string_view() : textOf(cells.front());
}

std::vector<std::string> Table::values(std::size_t row, std::size_t column) const {
    std::vector<std::string> texts;
    for (const auto& cell : cellsAt(row, column))
        texts.emplace_back(textOf(cell));
    return texts;
}

std::string Table::quote(std::size_t row) const {
    std::vector<std::string> texts;
    for (const auto& cell : cellsOf(row))
        if (!isBlank(textOf(cell)))
            texts.push_back(excerpt(textOf(cell)));
    return concat("'", excerpt(join(texts, " | ")), "'");
}

std::string Table::place(std::size_t row) const {
    return concat(path.string(), ", line ", line(row), ": ");
}

std::span<const Table::Cell> Table::cellsOf(std::size_t row) const {
    const std::size_t end = row + 1 < m_rows.size() ? m_rows[row + 1].firstCell : m_cells.size();
    return std::span(m_cells).first(end).subspan(m_rows[row].firstCell);
}

std::span<const Table::Cell> Table::cellsAt(std::size_t row, std::size_t column) const {
    const auto cells = cellsOf(row);
    const auto found = std::ranges::equal_range(cells, column, {}, &Cell::column);
    return {found.begin(), found.end()};
}

void Table::requireAtMost(std::size_t limit, std::size_t count, std::string_view what) const {
    if (count > limit)
        throw InputError(place(m_rows.size() - 1), "more than the limit of ", limit, " ", what,
                         ". Check that this is the right file, or save a part of it.");
}

} // namespace headscope
