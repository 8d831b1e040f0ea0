#include "engine/data/othertasks.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/data/columnclues.h"
#include "engine/data/layouts/layout.h"

#include <algorithm>
#include <array>
#include <set>

namespace headscope {
namespace {

struct TaskLayout {
    const char* name;
    /// Ways to recognise it, between spaces. Each is the names of columns that all must be there, between pluses.
    const char* columns;
    /// Such a table is a fair test set for other models.
    bool isOnlyForLanguageModels = false;
    /// The kind of model that such a file is for, if Headscope has one.
    Task (*task)() = causalLanguageModelling;
    const char* usualNames = "prompt and completion, or messages with role and content";
};

constexpr std::array taskLayouts{
    TaskLayout{"multiple-choice questions",
               "choices+answer choices+answerkey choices+gold choices+label choices+question options+question "
               "endings sol1+sol2 option1+option2 optiona+optionb choice1+choice2 answera+answerb a+b+c+d "
               "opa+opb ending0+ending1 distractor1+distractor2 mc1targets multiplechoicetargets",
               false, causalLanguageModelling,
               "question, choices (or A to D) and answer, with any passage in the question"},
    TaskLayout{"conversations", "messages+role messages+content conversations+value conversations+content "
                                "conversation+role conversation+human chosen+rejected"},
    TaskLayout{"instructions with their answers", "instruction+output instruction+response"},
    TaskLayout{"tagged tokens", "tokens+nertags tokens+tags tokens+postags tokens+labels", false, tagging,
               "tokens and tags"},
    TaskLayout{"questions on passages", "context+question+answers", false, nullptr},
    TaskLayout{"prompts with their completions",
               "prompt+completion prompt+response context+continuation question+answer input+output input+target",
               true},
    TaskLayout{"whole-sentence minimal pairs", "sentencegood+sentencebad", true}};

std::set<std::string> namesIn(const Table& table) {
    std::set<std::string> names;
    for (const auto& column : table.hasNames ? table.columns : std::vector<std::string>())
        for (const auto& part : split(plainName(column), '.'))
            names.insert(part);
    return names;
}

bool fitsLayout(const std::set<std::string>& names, const TaskLayout& layout) {
    return std::ranges::any_of(split(layout.columns, ' '), [&names](const std::string& columns) {
        return std::ranges::all_of(split(columns, '+'),
                                   [&names](const std::string& name) { return names.contains(name); });
    });
}

} // namespace

bool seemsToHoldChoices(const Table& table) {
    return fitsLayout(namesIn(table), taskLayouts.front()) || answerLetterColumn(table);
}

void refuseOtherTasks(const Table& table, const DataOptions& options, Task task) {
    const auto names = namesIn(table);
    const auto hasAny = [&names](const std::vector<std::string>& wanted) {
        return std::ranges::any_of(wanted, [&names](const std::string& name) { return names.contains(name); });
    };
    if (task->predictsOwnText() && (!options.wrongColumn.empty() || hasAny(wrongAnswerNames())))
        return;
    const auto refuse = [&table, task](const TaskLayout& layout) {
        const auto* suitable = layout.task ? layout.task() : nullptr;
        const auto remedy = !suitable          ? ""
                            : suitable != task ? concat("Open ", suitable->modelName, " for it. ")
                                               : concat("Name its columns ", layout.usualNames, ". ");
        throw InputError(table.path.string(), " holds ", layout.name, ", which Headscope does not score with ",
                         task->modelName, suitable == task ? " in this layout. " : ". ", remedy,
                         "To measure one of its columns alone, choose it (--text-column): ",
                         excerpt(join(table.columns, ", ")), ".");
    };

    // A column of that name is the whole example, put together by whoever made the file.
    const bool hasWholeText = std::ranges::count(table.columns, "text") > 0 && task->predictsOwnText();
    for (const auto& layout : taskLayouts)
        if ((task->predictsOwnText() || !layout.isOnlyForLanguageModels) && !hasWholeText && fitsLayout(names, layout))
            refuse(layout);
    // A classifier's labels may be letters too.
    if (task->predictsOwnText() && !hasWholeText && answerLetterColumn(table))
        refuse(taskLayouts.front());
}

} // namespace headscope
