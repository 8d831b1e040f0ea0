#include "engine/data/layouts/layout.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/data/columnclues.h"
#include "engine/data/othertasks.h"

#include <algorithm>
#include <cmath>

namespace headscope {
namespace {

std::optional<Layout> layoutForLanguageModel(const LayoutSearch& search) {
    const auto& options = search.options;
    switch (options.task) {
    case DataTask::LastWord: return findLastWords(search);
    case DataTask::Letters: return findQuestions(search);
    case DataTask::Answers: return findConversations(search);
    case DataTask::Pairs: return findMinimalPairs(search);
    case DataTask::Ranking: return std::nullopt;
    case DataTask::Text:
    case DataTask::Detect: break;
    }
    if (!options.textColumn.empty() && !options.labelColumn.empty())
        return findConversations(search);
    if (!options.textColumn.empty())
        return std::nullopt;
    if (!(options.rightColumn + options.wrongColumn).empty())
        return findMinimalPairs(search);
    // A column of that name is the whole example, put together by whoever made the file.
    const bool hasWholeText = std::ranges::count(search.table.columns, "text") > 0;
    if (options.task == DataTask::Text)
        return hasWholeText ? std::nullopt : findConversations(search);
    if (hasWholeText)
        return findLastWords(search);
    if (auto pairs = findMinimalPairs(search); pairs || search.find(join(wrongAnswerNames(), " ")))
        return pairs;
    for (const auto find : {findQuestions, findLastWords})
        if (auto layout = find(search))
            return layout;
    // Questions in an unknown layout would lose their choices.
    return seemsToHoldChoices(search.table) ? std::nullopt : findConversations(search);
}

} // namespace

std::optional<std::size_t> LayoutSearch::find(std::string_view names) const {
    for (const auto& name : table.hasNames ? split(names, ' ') : std::vector<std::string>())
        if (const auto found = std::ranges::find(table.columns, name, plainName);
            found != table.columns.end() && !name.empty())
            return found - table.columns.begin();
    return std::nullopt;
}

std::vector<std::size_t> LayoutSearch::findAll(std::string_view names) const {
    std::vector<std::size_t> columns;
    for (const auto& name : split(names, ' ')) {
        const auto column = find(name);
        if (!column)
            return {};
        columns.push_back(*column);
    }
    return columns;
}

std::optional<Layout> findLayout(const LayoutSearch& search) {
    const auto& [table, options, task, notes] = search;
    if (options.isTakenAsIs)
        return std::nullopt;
    const auto wanted = options.task;
    const bool mayRank = task->makesNumbers() && (wanted == DataTask::Detect || wanted == DataTask::Ranking);
    auto layout = task->predictsNextToken                    ? layoutForLanguageModel(search)
                  : mayRank                                  ? findRankings(search)
                  : task->tags && wanted == DataTask::Detect ? findTaggedWords(search)
                                                             : std::nullopt;
    const bool isOrdinary = wanted == DataTask::Detect || (wanted == DataTask::Text && task->predictsOwnText()) ||
                            (wanted == DataTask::Pairs && task->makesNumbers());
    if (!layout && !isOrdinary && options.hasInheritedTask) {
        auto usual = options;
        usual.task = DataTask::Detect;
        return findLayout({table, usual, task, notes});
    }
    if (!layout && !isOrdinary)
        throw InputError(table.path.string(), ": with ", task->modelName, ", its columns (",
                         excerpt(join(table.columns, ", ")),
                         ") do not serve for that task. Leave out --task, or give the columns their usual names.");
    return layout;
}

float scoreIn(const Table& table, std::size_t row, const std::string& cell) {
    const auto text = asciiLower(trimmed(cell));
    const auto number = text == "true" ? 1 : text == "false" ? 0 : parseNumber(replaceAll(text, ",", "."));
    if (!number || !(std::abs(*number) < 1e30))
        throw InputError(table.place(row), "'", excerpt(cell),
                         "' is no number, and this model gives a score. Choose the column of scores (--label-column), "
                         "or do without them (--no-labels).");
    return static_cast<float>(*number);
}

} // namespace headscope
