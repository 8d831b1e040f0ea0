#pragma once

#include "engine/io/files.h"

#include <optional>

namespace headscope {

/// Tab-separated text under a header line.
class Table {
public:
    struct Row {
        int line = 0;
        std::vector<std::string> cells;
    };

    /// Quotes are literal, unless every cell that has one is a well-formed quoted field. Blank lines are skipped.
    Table(fs::path path, const std::vector<std::string>& lines);

    /// The first of `names` that the header has, ignoring case.
    std::optional<std::size_t> findColumn(const std::vector<std::string>& names) const;
    /// By name, or by number counted from 1. Throws InputError if there is none.
    std::size_t column(const std::string& nameOrNumber) const;
    /// Throws InputError if the row is too short.
    const std::string& cell(const Row& row, std::size_t column) const;

    /// The line of the first row with a line break in a cell, which a stray quote can also cause.
    std::optional<int> firstMultilineRow() const;

    const std::vector<std::string>& header() const { return m_header; }
    const std::vector<Row>& rows() const { return m_rows; }

private:
    fs::path m_path;
    std::vector<std::string> m_header;
    std::vector<Row> m_rows;
};

} // namespace headscope
