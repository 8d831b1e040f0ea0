#pragma once

#include "engine/core/evaluation.h"
#include "engine/data/table.h"

#include <unordered_set>

/// What a column's name and values say of its purpose.
namespace headscope {

/// In lower case, without spaces, underscores, hyphens and quotes. The names below are in this form.
std::string plainName(std::string_view name);

/// The usual names, the most telling first.
const std::vector<std::pair<std::string, std::string>>& pairNames();
/// Those of a table of prompt contrasts.
const std::vector<std::string>& promptNames();
const std::vector<std::string>& rightAnswerNames();
const std::vector<std::string>& wrongAnswerNames();
const std::vector<std::string>& corruptedPromptNames();
/// "ref" for "ref", "ref2" and "refb"; empty for a name that is no reference's.
std::string referenceStem(const std::string& plain);

/// For any task.
bool isTextName(const std::string& plain);
bool isAnswerName(const std::string& plain);
/// Whether the name, as written, is that of an identifier or of other data about the example.
bool isMetadataName(const std::string& name);
/// False for a number or a sentence.
bool couldBeName(std::string_view cell);

/// Up to a thousand cells from all over a column.
class ColumnSample {
public:
    ColumnSample(const Table& table, std::size_t column, std::size_t firstRow = 0);

    bool isEmpty() const { return m_filled == 0; }
    bool isMostlyFilled() const { return 2 * m_filled > m_rows; }
    bool isNumeric() const { return m_filled > 0 && m_numbers == m_filled; }
    bool isProse() const { return 2 * m_sentences > m_filled; }
    bool repeats() const { return m_filled > 0 && 2 * m_values.size() <= m_filled; }
    bool hasDuplicates() const { return m_values.size() < m_filled; }
    bool couldBeLabels() const;
    bool couldBeTexts() const { return m_filled > 0 && !isNumeric(); }
    /// Whether all values begin alike, as licence notices and addresses do.
    bool isBoilerplate() const;
    bool contains(const std::string& value) const { return m_values.contains(value); }

private:
    std::size_t m_rows = 0;
    std::size_t m_filled = 0;
    std::size_t m_numbers = 0;
    std::size_t m_sentences = 0;
    std::unordered_set<std::string> m_values;
};

} // namespace headscope
