#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/data/columnclues.h"
#include "engine/data/layouts/layout.h"

#include <algorithm>
#include <map>

namespace headscope {
namespace {

/// As sentence-transformers does, it leaves out a query that every order serves alike.
std::string_view finishRanking(Example& example) {
    if (isBlank(example.text) || example.choices.size() != example.scores.size())
        return "Queries left out because they lack their text, or a passage its relevance";
    for (auto passage = std::ssize(example.choices) - 1; passage >= 0; --passage) {
        if (isBlank(example.choices[passage])) {
            example.choices.erase(example.choices.begin() + passage);
            example.scores.erase(example.scores.begin() + passage);
        }
    }
    if (example.scores.empty() || std::ranges::max(example.scores) <= std::max(0.0F, std::ranges::min(example.scores)))
        return "Queries left out because no passage is more relevant than another";
    // TREC marks spam with a negative grade.
    for (float& score : example.scores)
        score = std::max(0.0F, score);
    example.pair = example.choices.front();
    return {};
}

Layout positivesAndNegatives(const Table& table, std::size_t query, std::size_t positive, std::size_t negative) {
    return {
        nullptr, {query, positive, negative}, [&table, query, positive, negative](Example& example, std::size_t row) {
            example.text = table.cell(row, query);
            for (const auto column : {positive, negative}) {
                std::ranges::move(table.values(row, column), std::back_inserter(example.choices));
                example.scores.resize(example.choices.size(), column == positive ? 1 : 0);
            }
            return finishRanking(example);
        }};
}

/// A row has a list of passages, or each has one and the query repeats.
std::optional<Layout> gradedPassages(const LayoutSearch& search, std::size_t query, std::size_t passage,
                                     std::size_t grade) {
    const auto& table = search.table;
    Layout layout{nullptr, {query, passage, grade}};
    std::map<std::string_view, std::vector<std::size_t>> rowsOfQuery;
    std::size_t passages = 0;
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        auto& rows = rowsOfQuery[table.cell(row, query)];
        if (rows.empty())
            layout.rows.push_back(row);
        rows.push_back(row);
        passages += table.valueCount(row, passage);
    }
    if (search.options.task != DataTask::Ranking && passages < 2 * layout.rows.size())
        return std::nullopt;
    layout.read = [&table, query, passage, grade, rowsOfQuery = std::move(rowsOfQuery)](Example& example,
                                                                                        std::size_t first) {
        example.text = table.cell(first, query);
        for (const auto row : rowsOfQuery.at(example.text)) {
            std::ranges::move(table.values(row, passage), std::back_inserter(example.choices));
            for (const auto& cell : table.values(row, grade))
                if (!isBlank(cell))
                    example.scores.push_back(scoreIn(table, row, cell));
        }
        return finishRanking(example);
    };
    return layout;
}

} // namespace

std::optional<Layout> findRankings(const LayoutSearch& search) {
    const auto& options = search.options;
    const bool isAskedFor = options.task == DataTask::Ranking;
    const auto find = [&search](const std::string& chosen, const std::string& usual) {
        return search.find(chosen.empty() ? usual : plainName(chosen));
    };
    const auto query =
        find(options.textColumn, isAskedFor ? "query question anchor sentence1 text1" : "query question anchor");
    if (!query || options.ignoresAnswers || (!isAskedFor && !search.find("query question anchor")))
        return std::nullopt;
    const auto positive = search.find("positive positives pos positivepassages.text positivectxs.text");
    const auto negative =
        search.find("negative negatives neg negativepassages.text hardnegativectxs.text negativectxs.text");
    const auto passage = find(options.pairColumn, "passage passages passages.passagetext passages.text document "
                                                  "documents doc docs answer candidate sentence sentence2 text2 text");
    const auto grade = find(options.labelColumn,
                            "passages.isselected passages.label relevance label labels score scores grade isselected");
    auto layout = positive && negative ? positivesAndNegatives(search.table, *query, *positive, *negative)
                  : passage && grade   ? gradedPassages(search, *query, *passage, *grade)
                                       : std::nullopt;
    if (layout)
        layout->task = search.task->embeds ? rankingByCosine() : ranking();
    return layout;
}

} // namespace headscope
