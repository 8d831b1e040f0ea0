#pragma once

#include "engine/core/dataoptions.h"
#include "engine/core/evaluation.h"
#include "engine/data/table.h"

namespace headscope {

/// A row that has usual or chosen column names.
struct NamedHeader {
    std::size_t row = 0;
    /// Two for naming a text, and one for naming an answer.
    int score = 0;

    bool namesTextAndAnswer() const { return score == 3; }
};

/// Looks at the first rows, since a title may stand above the header.
std::optional<NamedHeader> findNamedHeader(const Table& table, const DataOptions& options);
/// Whether every cell is short enough, and plain enough, for a column's name.
bool holdsOnlyNames(const Table& table, std::size_t row);
/// The width that most of the first rows have.
std::size_t commonWidth(const Table& table);

/// Turns the header row, if there is one, into column names, and drops what stands above it.
/// Throws InputError if the first row could be either, but numbers the columns even then.
void takeHeader(Table& table, const DataOptions& options, std::vector<std::string>& notes);

} // namespace headscope
