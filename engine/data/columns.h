#pragma once

#include "engine/core/dataoptions.h"
#include "engine/core/tasks/task.h"
#include "engine/data/table.h"

namespace headscope {

/// The parts that a table's columns play.
struct Columns {
    std::optional<std::size_t> text;
    std::optional<std::size_t> pair;
    /// The label, the references in order, or a prompt contrast's right answer.
    std::vector<std::size_t> answers;
    /// Only in a table of prompt contrasts.
    std::optional<std::size_t> wrong;
    std::optional<std::size_t> corrupted;
    /// The model's labels.
    std::vector<std::string> outputs;
};

/// Finds the columns by the options, by their names, or where they have none by their values.
class ColumnFinder {
public:
    ColumnFinder(const Table& table, const DataOptions& options, Task task);

    /// Throws InputError, naming the options to give, where there is a choice to make.
    void find(std::vector<std::string>& notes);
    /// As far as find() came.
    const Columns& columns() const { return m_columns; }
    /// For data that seems to have no answers: throws InputError if an unused column may hold them.
    void requireNoOtherAnswers() const;

private:
    using Indices = std::vector<std::size_t>;

    void findText();
    void findPair();
    void findAnswers();
    void inferAnswers();
    /// These two are in contrastcolumns.cpp.
    void findContrast(std::vector<std::string>& notes);
    void finishContrast(std::vector<std::string>& notes) const;
    void requireDistinct() const;
    void requireWholeText() const;
    [[noreturn]] void askForText() const;

    Indices named(const std::string& plain, bool byLastPart) const;
    std::optional<std::size_t> only(const Indices& matches) const;
    std::optional<std::size_t> usual(const std::vector<std::string>& names);
    std::optional<std::size_t> language(const std::string& code) const;
    std::size_t chosen(const std::string& nameOrNumber) const;
    Indices unused() const;
    /// Unused columns that may hold a source or a reference.
    Indices unusedTexts() const;
    std::string title(std::size_t column) const;
    std::string titles(const Indices& columns) const;

    const Table& m_table;
    const DataOptions& m_options;
    Task m_task;
    std::vector<std::string> m_plainNames;
    Columns m_columns;
    /// Something was assumed, which the user should see.
    bool m_hasAssumed = false;
};

} // namespace headscope
