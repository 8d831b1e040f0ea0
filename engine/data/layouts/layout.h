#pragma once

#include "engine/core/dataoptions.h"
#include "engine/core/example.h"
#include "engine/core/tasks/task.h"
#include "engine/data/table.h"

#include <functional>

namespace headscope {

/// A kind of table whose examples are more than a text and its label.
struct Layout {
    Task task = nullptr;
    /// Those that it reads.
    std::vector<std::size_t> columns;
    /// Fills the example, or says why the row is left out. Throws InputError for a row that cannot be meant so.
    std::function<std::string_view(Example&, std::size_t row)> read;
    /// Where an example has several rows, the first of each. Empty: all.
    std::vector<std::size_t> rows;
    bool hasAnswers = true;
};

/// What a layout is looked for in.
struct LayoutSearch {
    const Table& table;
    const DataOptions& options;
    Task task;
    std::vector<std::string>& notes;

    /// The column with the first of these names, which are between spaces and as plainName() gives them.
    std::optional<std::size_t> find(std::string_view names) const;
    /// The columns of all of them, or none.
    std::vector<std::size_t> findAll(std::string_view names) const;
};

/// Nothing for an ordinary table. Throws InputError if the options ask for a layout that the table lacks.
std::optional<Layout> findLayout(const LayoutSearch& search);

// Each gives nothing unless the table has its columns.
std::optional<Layout> findQuestions(const LayoutSearch& search);
std::optional<Layout> findMinimalPairs(const LayoutSearch& search);
std::optional<Layout> findLastWords(const LayoutSearch& search);
std::optional<Layout> findConversations(const LayoutSearch& search);
std::optional<Layout> findRankings(const LayoutSearch& search);
std::optional<Layout> findTaggedWords(const LayoutSearch& search);

/// MMLU's files have no header: a question, its choices, and the right one's letter.
std::optional<std::size_t> answerLetterColumn(const Table& table);
/// A cell as a score, with a point or a comma. Throws InputError for anything else.
float scoreIn(const Table& table, std::size_t row, const std::string& cell);

} // namespace headscope
