#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/data/columnclues.h"
#include "engine/data/datafile.h"
#include "engine/data/layouts/layout.h"

#include <algorithm>
#include <array>
#include <utf8proc.h>
#include <utility>

namespace headscope {
namespace {

using Cells = std::vector<std::string>;
using Places = std::vector<std::size_t>;

struct QuestionColumns {
    std::size_t question = 0;
    /// One that holds a list, or one for each choice.
    Places choices;
    std::optional<std::size_t> labels;
    std::optional<std::size_t> answer;
    /// HellaSwag's activity and two parts of its context.
    Places story;
};

std::optional<QuestionColumns> questionColumnsOf(const LayoutSearch& search) {
    if (const auto answer = search.table.hasNames ? std::nullopt : answerLetterColumn(search.table)) {
        QuestionColumns columns{.answer = answer};
        for (std::size_t column = 1; column < *answer; ++column)
            columns.choices.push_back(column);
        return columns;
    }
    QuestionColumns columns{
        .labels = search.find("choices.label question.choices.label"),
        .answer = search.find("answerkey answerindex answeridx gold answer label correct correctanswer cop target"),
        .story = search.findAll("activitylabel ctxa ctxb")};
    const auto question = columns.story.empty()
                              ? search.find("question question.stem questionstem query goal prompt input")
                              : columns.story[1];
    if (const auto list = search.find("choices.text question.choices.text choices options endings"))
        columns.choices = {*list};
    for (const char* names :
         {"sol1 sol2", "a b c d e", "a b c d", "a b c", "opa opb opc opd", "optiona optionb optionc optiond",
          "options.a options.b options.c options.d options.e", "options.a options.b options.c options.d",
          "choice0 choice1 choice2 choice3", "option1 option2 option3 option4", "choice1 choice2 choice3 choice4"})
        if (columns.choices.empty())
            columns.choices = search.findAll(names);
    // Each set with a passage has a prompt of its own.
    if (!question || columns.choices.empty() || search.find("context passage article premise paragraph story"))
        return std::nullopt;
    columns.question = *question;
    return columns;
}

Cells choicesIn(const Table& table, std::size_t row, const QuestionColumns& columns) {
    Cells choices;
    if (columns.choices.size() == 1)
        choices = table.values(row, columns.choices.front());
    else
        for (const auto column : columns.choices)
            choices.emplace_back(table.cell(row, column));
    while (!choices.empty() && isBlank(choices.back()))
        choices.pop_back();
    return choices;
}

/// As after a typed comma. The prompt has a space of its own before each choice.
bool allChoicesFollowASpace(const Table& table, const QuestionColumns& columns) {
    for (std::size_t row = 0; row < table.rowCount(); ++row)
        if (!std::ranges::all_of(choicesIn(table, row, columns),
                                 [](const std::string& choice) { return choice.starts_with(' '); }))
            return false;
    return true;
}

/// HellaSwag's texts carry the markup of WikiHow.
std::string withoutWikiMarkup(const std::string& marked) {
    auto text = replaceAll(trimmed(marked), " [title]", ". ");
    for (auto open = text.find('['); open != std::string::npos; open = text.find('[', open)) {
        const auto close = text.find_first_of("]\n", open);
        if (close != std::string::npos && text[close] == ']')
            text.erase(open, close + 1 - open);
        else
            open = close;
    }
    return replaceAll(text, "  ", " ");
}

std::string capitalised(std::string_view text) {
    auto points = decodeUtf8(text);
    for (auto& point : points)
        point = (&point == points.data() ? utf8proc_totitle : utf8proc_tolower)(static_cast<utf8proc_int32_t>(point));
    return encodeUtf8(points);
}

/// MMLU names it in a column, or in a file such as astronomy_test.csv.
std::string subjectOf(const Table& table, std::size_t row, std::optional<std::size_t> column) {
    const auto stem = table.path.stem().string();
    const auto subject =
        column ? std::string(table.cell(row, *column))
               : stem.substr(0, table.hasNames || stem.rfind('_') == std::string::npos ? 0 : stem.rfind('_'));
    return replaceAll(subject, "_", " ");
}

void askByLetter(Example& example, const std::string& question, const std::string& subject) {
    if (!subject.empty())
        example.preamble = {
            {"system", "The following are multiple choice questions (with answers) about " + subject + ".\n\n"}};
    example.text = trimmed(question);
    for (char letter = 'A'; auto& choice : example.choices) {
        example.text += concat('\n', letter, ". ", choice);
        choice = letter++;
    }
    example.text += "\nAnswer:";
}

/// From the answer's cell, or PIQA's file of labels.
Cells answersOf(const LayoutSearch& search, const QuestionColumns& columns) {
    const auto& [table, options, task, notes] = search;
    Cells answers;
    if (options.references.size() > 1 || (options.references.empty() && !columns.answer))
        throw InputError(
            table.path.string(),
            " holds multiple-choice questions, but not their answers. Add a column "
            "'answer', or give one file with an answer on each line (--ref, or --eval-ref for a second set).");
    const auto file = options.references.empty() ? std::vector<Table>() : readReferences(table, options);
    for (std::size_t row = 0; row < table.rowCount(); ++row)
        answers.push_back(trimmed(file.empty() ? table.cell(row, *columns.answer) : file.front().cell(row, 0)));
    return answers;
}

/// The place of each row's right choice, or -1 for a row without an answer. One spelling must fit all rows.
std::vector<int> placesOfAnswers(const LayoutSearch& search, const QuestionColumns& columns) {
    enum Spelling { Label, Letter, FromZero, FromOne, Text };
    const auto& table = search.table;
    const auto answers = answersOf(search, columns);
    std::array<std::vector<int>, Text + 1> places;
    std::array<bool, Text + 1> fails{};
    for (std::size_t row = 0; row < answers.size(); ++row) {
        const auto& answer = answers[row];
        const auto choices = choicesIn(table, row, columns);
        const auto labels = columns.labels ? table.values(row, *columns.labels) : Cells();
        const auto placeIn = [&answer](const Cells& cells) {
            const auto found = std::ranges::find(cells, answer, trimmed);
            return found == cells.end() ? -1 : static_cast<int>(found - cells.begin());
        };
        const auto number =
            parseInteger(answer.ends_with(".0") ? answer.substr(0, answer.size() - 2) : answer).value_or(-2);
        const auto letter = answer.size() == 3 && answer.front() == '(' ? answer.substr(1, 1) : answer;
        const std::array own{placeIn(labels), letter.size() == 1 ? asciiLower(letter).front() - 'a' : -1, number,
                             number - 1, placeIn(choices)};
        const bool isMissing = choices.size() < 2 || answer.empty() || (number == -1 && own[Text] < 0);
        for (std::size_t spelling = 0; spelling < own.size(); ++spelling) {
            places[spelling].push_back(isMissing ? -1 : own[spelling]);
            fails[spelling] =
                fails[spelling] || (!isMissing && (own[spelling] < 0 || own[spelling] >= std::ssize(choices)));
        }
        if (std::ranges::count(fails, false) == 0)
            throw InputError(table.place(row), "the answer '", excerpt(answer), "' names none of the ", choices.size(),
                             " choices", row > 0 ? " in the way that the rows before do" : "",
                             ". Give every answer as a letter, as a number "
                             "from 0 or from 1, or as the choice's text.");
    }
    const auto first = std::ranges::find(fails, false) - fails.begin();
    if (first >= FromZero && !fails[Text] && places[Text] != places[first])
        throw InputError(table.path.string(),
                         ": the answers could be the choices' numbers or their texts. Give them as letters.");
    if (first == FromZero && !fails[FromOne])
        search.notes.emplace_back("No answer is 0, but the choices are taken to count from 0. If they count from 1, "
                                  "give the answers as letters.");
    return places[first];
}

} // namespace

std::optional<std::size_t> answerLetterColumn(const Table& table) {
    constexpr std::size_t fewestColumns = 4;
    for (auto width = table.isPositional ? table.columns.size() : 0; width >= fewestColumns; --width) {
        std::size_t letters = 0;
        std::size_t others = 0;
        for (std::size_t row = 0; row < table.rowCount(); ++row) {
            const auto letter = asciiLower(trimmed(table.cell(row, width - 1)));
            if (letter.size() == 1 && letter.front() >= 'a' && std::cmp_less(letter.front() - 'a', width - 2))
                ++letters;
            else if (!letter.empty())
                ++others;
        }
        if (letters > 4 * others && 2 * letters > table.rowCount())
            return width - 1;
    }
    return std::nullopt;
}

std::optional<Layout> findQuestions(const LayoutSearch& search) {
    constexpr std::size_t letters = 26;
    auto columns = questionColumnsOf(search);
    if (!columns)
        return std::nullopt;
    if (const auto& name = search.options.labelColumn; !name.empty()) {
        columns->answer = search.find(plainName(name));
        if (!columns->answer)
            throw InputError(search.table.path.string(), " has no column '", excerpt(name), "' (--label-column).");
    }
    Layout layout{multipleChoice(), columns->story.empty() ? Places{columns->question} : columns->story};
    layout.columns.insert(layout.columns.end(), columns->choices.begin(), columns->choices.end());
    if (columns->answer)
        layout.columns.push_back(*columns->answer);
    layout.read = [&table = search.table, columns = *columns, places = placesOfAnswers(search, *columns),
                   subject = search.find("subject"), areSpaced = allChoicesFollowASpace(search.table, *columns),
                   isStem = search.find("questionstem").has_value(),
                   byLetter = search.options.task == DataTask::Letters](Example& example,
                                                                        std::size_t row) -> std::string_view {
        std::string question(table.cell(row, columns.question));
        example.choices = choicesIn(table, row, columns);
        for (auto& choice : example.choices)
            choice.erase(0, areSpaced ? 1 : 0);
        example.answer = places[row];
        if (isBlank(question) || example.choices.size() < 2 || (byLetter && example.choices.size() > letters))
            return "Rows left out because they lack a question or a list of choices";
        if (!byLetter && std::ranges::any_of(example.choices, isBlank))
            return "Rows left out because a choice is empty";
        if (example.answer < 0)
            return "Rows left out because they have no answer";
        if (!columns.story.empty()) {
            question = withoutWikiMarkup(concat(table.cell(row, columns.story[0]), ": ", question, ' ',
                                                capitalised(table.cell(row, columns.story[2]))));
            std::ranges::transform(example.choices, example.choices.begin(), withoutWikiMarkup);
        }
        example.text = isStem || !columns.story.empty() ? question : concat("Question: ", question, "\nAnswer:");
        if (byLetter)
            askByLetter(example, question, subjectOf(table, row, subject));
        return {};
    };
    return layout;
}

std::optional<Layout> findMinimalPairs(const LayoutSearch& search) {
    const auto good = search.find("sentencegood goodsentence sen grammatical");
    const auto bad = search.find("sentencebad badsentence wrongsen ungrammatical");
    const auto allows = [&search](const std::string& chosen, std::optional<std::size_t> column) {
        return column && (chosen.empty() || search.find(plainName(chosen)) == column);
    };
    if (!allows(search.options.rightColumn, good) || !allows(search.options.wrongColumn, bad))
        return std::nullopt;
    if (search.find("oneprefixwordbad"))
        search.notes.emplace_back("Whole sentences are compared. For the words after a prefix, choose the wrong one's "
                                  "column (--wrong-column one_prefix_word_bad).");
    return Layout{minimalPairs(), {*good, *bad}, [&table = search.table, good, bad](Example& example, std::size_t row) {
                      example.text = table.cell(row, *good);
                      example.contrast = {example.text, std::string(table.cell(row, *bad))};
                      return isBlank(example.text) || isBlank(example.contrast->wrong)
                                 ? "Rows left out because they lack a sentence"
                                 : "";
                  }};
}

std::optional<Layout> findLastWords(const LayoutSearch& search) {
    const auto& [table, options, task, notes] = search;
    auto columns = search.findAll("context continuation");
    const bool isAskedFor = options.task == DataTask::LastWord;
    const bool isLambada =
        asciiLower((options.path.parent_path().filename() / options.path.filename()).string()).find("lambada") !=
        std::string::npos;
    const auto text = search.find(options.textColumn.empty() ? "text sentence passage" : plainName(options.textColumn));
    if (text && (isAskedFor || isLambada))
        columns = {*text};
    else if (text && !isAskedFor)
        return std::nullopt;
    if (columns.empty())
        return std::nullopt;
    if (!isAskedFor && text)
        notes.emplace_back("By its name this is LAMBADA, so only each text's last word is scored. For all its words, "
                           "give --task text.");
    return Layout{lastWord(), columns, [&own = search.table, columns](Example& example, std::size_t row) {
                      example.text = own.cell(row, columns.front());
                      std::string word(own.cell(row, columns.back()));
                      if (columns.size() == 1) {
                          word.erase(word.find_last_not_of(" \t\r\n") + 1);
                          const auto space = word.rfind(' ');
                          example.text.resize(space == std::string::npos ? 0 : space);
                          word.erase(0, space + 1);
                      }
                      example.choices = {word.starts_with(' ') ? word.substr(1) : word};
                      if (columns.size() > 1 && example.text.ends_with(' '))
                          example.text.pop_back();
                      return isBlank(example.text) || isBlank(word)
                                 ? "Rows left out because they lack a context or a last word"
                                 : "";
                  }};
}

} // namespace headscope
