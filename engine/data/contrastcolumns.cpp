#include "engine/core/errors.h"
#include "engine/data/columnclues.h"
#include "engine/data/columns.h"

#include <set>

// ColumnFinder's part for tables of prompt contrasts.

namespace headscope {

void ColumnFinder::findContrast(std::vector<std::string>& notes) {
    const auto take = [this](const std::string& choice) {
        return choice.empty() ? std::nullopt : std::optional(chosen(choice));
    };
    const auto byName = [this](const std::vector<std::string>& names) {
        return m_table.hasNames ? usual(names) : std::nullopt;
    };
    const auto before = std::pair(m_columns, m_hasAssumed);
    auto right = take(m_options.rightColumn);
    if (right)
        m_columns.answers = {*right};
    m_columns.wrong = take(m_options.wrongColumn);
    m_columns.corrupted = take(m_options.corruptedColumn);
    const bool isAskedFor = right || m_columns.wrong || m_columns.corrupted;
    m_columns.wrong = m_columns.wrong ? m_columns.wrong : byName(wrongAnswerNames());
    if (!m_columns.wrong && !isAskedFor)
        return;
    right = right ? right : byName(rightAnswerNames());
    if (right)
        m_columns.answers = {*right};

    if (right && m_columns.wrong) {
        m_columns.corrupted = m_columns.corrupted ? m_columns.corrupted : byName(corruptedPromptNames());
        if (m_columns.corrupted && ColumnSample(m_table, *m_columns.corrupted).isEmpty())
            m_columns.corrupted.reset();
        m_columns.text = m_columns.text ? m_columns.text : byName(promptNames());
        if (m_options.ignoresAnswers)
            m_columns = {.text = m_columns.text};
    } else if (isAskedFor) {
        throw InputError(m_table.path.string(), ": prompt contrasts need a right and a wrong answer. Choose the ",
                         right             ? "wrong one's column (--wrong-column)."
                         : m_columns.wrong ? "right one's column (--right-column)."
                                           : "columns (--right-column, --wrong-column).");
    } else {
        notes.push_back(concat("If column ", title(*m_columns.wrong), " holds the wrong answers of prompt contrasts, ",
                               "choose the right ones' column (--right-column)."));
        std::tie(m_columns, m_hasAssumed) = before;
    }
}

void ColumnFinder::finishContrast(std::vector<std::string>& notes) const {
    std::set<std::size_t> taken;
    for (const auto column :
         {m_columns.text, std::optional(m_columns.answers.front()), m_columns.wrong, m_columns.corrupted})
        if (column && !taken.insert(*column).second)
            throw InputError(m_table.path.string(), ": column ", title(*column),
                             " is taken for two things. Choose the ",
                             "columns (--text-column, --right-column, --wrong-column, --corrupted-column).");
    if (m_hasAssumed)
        notes.push_back(
            concat("The prompt is taken from column ", title(*m_columns.text), ", the right answer from ",
                   title(m_columns.answers.front()), " and the wrong one from ", title(*m_columns.wrong),
                   ". To change that, choose the columns (--text-column, --right-column, --wrong-column)."));
}

} // namespace headscope
