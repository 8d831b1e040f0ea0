#pragma once

#include "engine/io/textfile.h"

#include <optional>
#include <span>
#include <unordered_map>

namespace headscope {

/// The rows of a data file in any format. A row may lack a column, or hold a list of values in it.
/// Building one throws InputError past the DataLimits.
class Table {
public:
    explicit Table(fs::path file = {}) : path(std::move(file)) {}

    void startRow(int line);
    void addCell(std::size_t column, std::string_view text);
    /// To the column of that name, which is added if it is new.
    void addCell(const std::string& name, std::string_view text);
    void finishRow();
    /// Finishes the row, or if it is blank moves it to `emptyLines`.
    void finishRowUnlessBlank();
    /// The rows of the next shard, whose lines count on from the last.
    void append(const Table& next);
    void dropFirstRows(std::size_t count);
    /// Names the first `count` columns "1", "2" and so on.
    void numberColumns(std::size_t count);

    std::size_t rowCount() const { return m_rows.size(); }
    std::size_t byteCount() const { return m_text.size(); }
    int line(std::size_t row) const { return m_rows[row].line; }
    /// One more than the last column that the row has.
    std::size_t width(std::size_t row) const;
    /// The same, without blank cells at the end.
    std::size_t filledWidth(std::size_t row) const;
    /// The first value, or an empty text.
    std::string_view cell(std::size_t row, std::size_t column) const;
    std::size_t valueCount(std::size_t row, std::size_t column) const { return cellsAt(row, column).size(); }
    std::vector<std::string> values(std::size_t row, std::size_t column) const;
    /// The start of the row, to quote in a message.
    std::string quote(std::size_t row) const;
    /// "FILE, line N: ", with which a message about the row begins.
    std::string place(std::size_t row) const;

    fs::path path;
    std::vector<std::string> columns;
    /// False while the columns have only numbers.
    bool hasNames = false;
    /// The names come from a row that only looks like a header.
    bool hasDoubtfulNames = false;
    /// Cells are told apart by their place in the row, so a row of another width may be broken.
    bool isPositional = false;
    /// Every column is a language, as in TMX.
    bool holdsLanguages = false;
    std::string sourceLanguage;
    std::vector<int> emptyLines;
    /// For WMT's files, each row's document and id, by which other files are aligned with this one.
    std::vector<std::string> segmentIds;

private:
    struct Cell {
        std::size_t start = 0;
        std::uint32_t size = 0;
        std::uint32_t column = 0;
    };
    struct Row {
        int line = 0;
        std::uint32_t firstCell = 0;
    };

    std::span<const Cell> cellsOf(std::size_t row) const;
    std::span<const Cell> cellsAt(std::size_t row, std::size_t column) const;
    std::string_view textOf(const Cell& cell) const { return std::string_view(m_text).substr(cell.start, cell.size); }
    void requireAtMost(std::size_t limit, std::size_t count, std::string_view what) const;

    std::string m_text;
    std::vector<Cell> m_cells;
    std::vector<Row> m_rows;
    std::unordered_map<std::string, std::size_t> m_columnOfName;
};

} // namespace headscope
