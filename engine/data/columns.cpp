#include "engine/data/columns.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/data/columnclues.h"

#include <algorithm>

namespace headscope {
namespace {

using Indices = std::vector<std::size_t>;

template <typename Test>
Indices where(const Table& table, Indices columns, Test test) {
    std::erase_if(columns, [&](std::size_t column) { return !(ColumnSample(table, column).*test)(); });
    return columns;
}

/// Those that pass the test, or all if none does.
template <typename Test>
Indices preferring(const Table& table, const Indices& columns, Test test) {
    const auto passing = where(table, columns, test);
    return passing.empty() ? columns : passing;
}

const char* headerHint(const Table& table) {
    return table.hasDoubtfulNames ? " If these names are an example, say that there is no header (--header no)." : "";
}

/// "translation." for "translation.en".
std::string parentOf(const std::string& name) {
    return name.substr(0, name.rfind('.') + 1);
}

} // namespace

ColumnFinder::ColumnFinder(const Table& table, const DataOptions& options, Task task)
    : m_table(table), m_options(options), m_task(task) {
    std::ranges::transform(table.columns, std::back_inserter(m_plainNames), plainName);
}

void ColumnFinder::find(std::vector<std::string>& notes) {
    const bool wantsAnswers = !m_task->predictsOwnText() && !m_task->tags && !m_options.ignoresAnswers;
    if (!m_options.textColumn.empty())
        m_columns.text = chosen(m_options.textColumn);
    if (!m_options.pairColumn.empty())
        m_columns.pair = chosen(m_options.pairColumn);
    if (wantsAnswers && !m_options.labelColumn.empty()) {
        const bool isList = m_task->hasReferences && named(plainName(m_options.labelColumn), false).empty();
        for (const auto& name : isList ? split(m_options.labelColumn, ',') : std::vector{m_options.labelColumn})
            m_columns.answers.push_back(chosen(trimmed(name)));
    }
    if (m_task->takesPairs)
        findPair();
    if (m_task->predictsOwnText())
        findContrast(notes);
    if (!m_columns.text)
        findText();
    // An embedder scores only pairs.
    if (wantsAnswers && m_columns.answers.empty() && (m_columns.pair || !m_task->embeds))
        m_table.hasNames ? findAnswers() : inferAnswers();
    if (!m_columns.text)
        askForText();
    if (m_columns.wrong) {
        finishContrast(notes);
        return;
    }
    requireDistinct();
    if (m_task->embeds && !m_columns.pair && !m_columns.answers.empty())
        throw InputError(m_table.path.string(), ": an embedder's scores are those of pairs. Choose the second text "
                                                "(--pair-column), or leave out --label-column.");
    if (m_task->predictsOwnText() && m_options.textColumn.empty() && !m_options.ignoresAnswers &&
        !m_options.isTakenAsIs)
        requireWholeText();

    if (m_hasAssumed)
        notes.push_back(concat("The text is taken from column ", title(*m_columns.text),
                               m_columns.answers.empty() ? "" : ", and the answer from " + titles(m_columns.answers),
                               ". To change that, choose the columns (--text-column",
                               wantsAnswers ? ", --label-column)." : ")."));
    if (m_columns.pair || (!m_task->takesPairs && !m_options.textColumn.empty()))
        return;
    if (const auto texts = where(m_table, unusedTexts(), &ColumnSample::isProse); !texts.empty())
        notes.push_back(
            concat("Text that is not used: column ", titles(texts), ".",
                   m_task->takesPairs ? " If the model takes pairs, choose the second text (--pair-column)." : ""));
}

void ColumnFinder::findPair() {
    auto names = pairNames();
    if (m_task->makesNumbers())
        names.insert(names.end(), {{"query", "passage"},
                                   {"query", "document"},
                                   {"query", "text"},
                                   {"question", "answer"},
                                   {"anchor", "positive"},
                                   {"sent1", "sent2"}});
    for (const auto& [firstName, secondName] : names) {
        const auto first = only(named(firstName, false));
        const auto second = first ? only(named(secondName, false)) : std::nullopt;
        if (second && m_columns.text.value_or(*first) == first) {
            m_columns.text = first;
            m_columns.pair = m_columns.pair.value_or(*second);
            return;
        }
    }
}

void ColumnFinder::findText() {
    if (m_table.holdsLanguages) {
        m_columns.text = language(m_table.sourceLanguage);
        m_hasAssumed = true;
    } else if (m_table.hasNames) {
        m_columns.text = usual(m_task->textColumns);
        // Beside "text", a column "source" may only say where the text comes from.
        if (m_columns.text && m_hasAssumed && !ColumnSample(m_table, *m_columns.text).isProse())
            if (const auto next = usual(m_task->textColumns); next && ColumnSample(m_table, *next).isProse())
                m_columns.text = next;
        // Between a source and its translation, only the user knows the direction.
        const bool mayInfer = !m_columns.text && !m_task->hasReferences;
        const auto texts = mayInfer ? where(m_table, unused(), &ColumnSample::isProse) : Indices();
        if (texts.size() == 1 && !isAnswerName(m_plainNames[texts.front()])) {
            m_columns.text = texts.front();
            m_hasAssumed = true;
        }
        if (!m_columns.text && m_task->predictsOwnText())
            m_columns.text = usual(promptNames());
    } else {
        const bool hasSource = m_task->hasReferences;
        const auto texts = hasSource ? unusedTexts() : preferring(m_table, unusedTexts(), &ColumnSample::isProse);
        // A source comes before its translation.
        if (texts.size() == 1 || (hasSource && texts.size() == 2 && m_columns.answers.empty()))
            m_columns.text = texts.front();
        m_hasAssumed = m_table.columns.size() > 1;
    }
    if (!m_columns.text && m_table.columns.size() == 1 && !isAnswerName(m_plainNames.front()))
        m_columns.text = 0;
}

void ColumnFinder::findAnswers() {
    auto& answers = m_columns.answers;
    const auto first = m_table.holdsLanguages ? std::nullopt : usual(m_task->answerColumns);
    if (first)
        answers.push_back(*first);
    if (!m_task->hasReferences)
        return;
    auto stem = first ? referenceStem(m_plainNames[*first]) : "";
    for (const auto column : unused()) {
        const auto ownStem = referenceStem(m_plainNames[column]);
        if (answers.empty())
            stem = ownStem;
        if (!stem.empty() && ownStem == stem)
            answers.push_back(column);
    }
    m_hasAssumed = m_hasAssumed || answers.size() > 1;
    if (!answers.empty() || !m_columns.text)
        return;
    // Of two languages, the one that is not the source.
    const auto parent = parentOf(m_table.columns[*m_columns.text]);
    auto others = unused();
    std::erase_if(others, [&](std::size_t column) { return parentOf(m_table.columns[column]) != parent; });
    if (others.size() == 1 && (m_table.holdsLanguages || plainName(parent) == "translation."))
        answers = others;
}

void ColumnFinder::inferAnswers() {
    if (!m_columns.text)
        return;
    Indices candidates = unusedTexts();
    if (m_task->hasLabels) {
        candidates = where(m_table, unused(), &ColumnSample::couldBeLabels);
        for (const auto test : {&ColumnSample::isMostlyFilled, &ColumnSample::hasDuplicates, &ColumnSample::isNumeric})
            candidates = preferring(m_table, candidates, test);
    }
    if (m_task->makesNumbers())
        candidates = where(m_table, unused(), &ColumnSample::isNumeric);
    if (candidates.size() == 1) {
        m_columns.answers = candidates;
        m_hasAssumed = true;
    }
}

void ColumnFinder::requireNoOtherAnswers() const {
    if (m_task->tags || (m_task->embeds && !m_columns.pair))
        return;
    auto candidates =
        m_task->hasReferences
            ? unusedTexts()
            : where(m_table, unused(), m_task->hasLabels ? &ColumnSample::couldBeLabels : &ColumnSample::isNumeric);
    std::erase_if(candidates, [this](std::size_t column) {
        // "id" is also Indonesian.
        const bool isLanguage =
            m_task->hasReferences && m_plainNames[column] == "id" && ColumnSample(m_table, column).isProse();
        return !m_table.holdsLanguages && !isLanguage && isMetadataName(m_table.columns[column]);
    });
    if (candidates.empty())
        return;
    const auto* what = m_task->hasReferences ? "references" : "labels";
    throw InputError(m_table.path.string(), ": the ", what, " may be in column ", titles(candidates),
                     ". Choose their column (--label-column), or read the texts without ", what, " (--no-labels).",
                     headerHint(m_table));
}

void ColumnFinder::requireDistinct() const {
    const auto isAnswer = [this](std::size_t column) { return std::ranges::count(m_columns.answers, column) > 0; };
    for (const auto column : {m_columns.text, m_columns.pair})
        if (column && (isAnswer(*column) || m_columns.text == m_columns.pair))
            throw InputError(m_table.path.string(), ": column ", title(*column), " is taken as a text and as ",
                             "something else. Choose the columns (--text-column, --label-column).");
}

/// A language model's figure on a part of each example would pass for one on the whole.
void ColumnFinder::requireWholeText() const {
    const auto& name = m_plainNames[*m_columns.text];
    if (m_table.hasNames && std::ranges::count(m_task->textColumns, name) > 0 && !name.starts_with("input"))
        return;
    auto others = unusedTexts();
    std::erase_if(others, [this](std::size_t column) {
        const ColumnSample sample(m_table, column);
        const bool isAnswer = std::ranges::count(rightAnswerNames(), m_plainNames[column]) > 0;
        const bool isLabel = std::ranges::count(classification()->answerColumns, m_plainNames[column]) > 0;
        const bool isSideNote = isMetadataName(m_table.columns[column]) || isLabel || sample.repeats() ||
                                (!m_table.hasNames && !sample.isProse());
        return isSideNote && !isAnswer;
    });
    if (!others.empty())
        throw InputError(m_table.path.string(), ": column ", title(*m_columns.text),
                         " may be only a part of each example, ", "with the rest in ", titles(others),
                         ". Join them in a column 'text', or choose one column ", "to measure alone (--text-column).");
}

void ColumnFinder::askForText() const {
    const auto texts = preferring(m_table, unusedTexts(), &ColumnSample::isProse);
    const bool hasSource = m_task->hasReferences;
    if (texts.empty() || (texts.size() == 1 && m_table.columns.size() == 1))
        throw InputError(m_table.path.string(), " has no text column: its columns are '",
                         excerpt(join(m_table.columns, " | ")), "'. Call one 'text', or choose it (--text-column).");
    throw InputError(m_table.path.string(), ": the ", hasSource ? "source" : "text", " may be in column ",
                     titles(texts), ". Choose it (--text-column)",
                     hasSource && m_columns.answers.empty()   ? ", and the reference (--label-column)."
                     : m_task->takesPairs && texts.size() > 1 ? ", and any second text (--pair-column)."
                                                              : ".",
                     headerHint(m_table));
}

Indices ColumnFinder::named(const std::string& plain, bool byLastPart) const {
    Indices matches;
    const auto lastPart = '.' + plain;
    for (std::size_t column = 0; column < m_plainNames.size(); ++column)
        if (byLastPart ? m_plainNames[column].ends_with(lastPart) : m_plainNames[column] == plain)
            matches.push_back(column);
    return matches;
}

std::optional<std::size_t> ColumnFinder::only(const Indices& matches) const {
    if (matches.size() > 1)
        throw InputError(m_table.path.string(), ": columns ", matches[0] + 1, " and ", matches[1] + 1, " are called ",
                         title(matches[0]), " and ", title(matches[1]), ", so the name could mean either. Choose ",
                         "one by its number (--text-column, --pair-column, --label-column).");
    return matches.empty() ? std::nullopt : std::optional(matches.front());
}

std::optional<std::size_t> ColumnFinder::usual(const std::vector<std::string>& names) {
    const auto free = unused();
    std::optional<std::size_t> found;
    for (const bool byLastPart : {false, true}) {
        for (const auto& name : names) {
            auto matches = named(name, byLastPart);
            std::erase_if(matches, [&](std::size_t column) { return !std::ranges::binary_search(free, column); });
            m_hasAssumed = m_hasAssumed || (!matches.empty() && (found || byLastPart));
            found = found ? found : only(matches);
        }
        if (found)
            break;
    }
    return found;
}

std::optional<std::size_t> ColumnFinder::language(const std::string& code) const {
    const auto withoutRegion = [](const std::string& name) {
        return asciiLower(name.substr(0, name.find_first_of("-_")));
    };
    auto matches = named(plainName(code), false);
    const bool isExact = !matches.empty();
    for (std::size_t column = 0; !isExact && column < m_table.columns.size(); ++column)
        if (const auto& name = m_table.columns[column];
            withoutRegion(name) == asciiLower(code) || asciiLower(name) == withoutRegion(code))
            matches.push_back(column);
    return only(matches);
}

std::size_t ColumnFinder::chosen(const std::string& nameOrNumber) const {
    const auto& names = m_table.columns;
    if (std::ranges::count(names, nameOrNumber) == 1)
        return std::ranges::find(names, nameOrNumber) - names.begin();
    if (const auto number = parseInteger(nameOrNumber)) {
        if (*number >= 1 && *number <= std::ssize(names))
            return *number - 1;
    } else {
        for (const bool byLastPart : {false, true})
            if (const auto column = only(named(plainName(nameOrNumber), byLastPart)))
                return *column;
        if (const auto column = m_table.holdsLanguages ? language(nameOrNumber) : std::nullopt)
            return *column;
    }
    throw InputError(m_table.path.string(), " has no column '", excerpt(nameOrNumber),
                     "'. Choose one of these, by name or by number from 1: ", excerpt(join(names, ", ")), ".");
}

Indices ColumnFinder::unused() const {
    Indices columns;
    for (std::size_t column = 0; column < m_table.columns.size(); ++column)
        if (column != m_columns.text && column != m_columns.pair && column != m_columns.wrong &&
            column != m_columns.corrupted && std::ranges::count(m_columns.answers, column) == 0)
            columns.push_back(column);
    return columns;
}

Indices ColumnFinder::unusedTexts() const {
    auto texts = where(m_table, unused(), &ColumnSample::couldBeTexts);
    // Tatoeba's third column credits the authors.
    if (m_task->hasReferences && !m_table.hasNames && !texts.empty() && texts.back() > 1 &&
        ColumnSample(m_table, texts.back()).isBoilerplate())
        texts.pop_back();
    return texts;
}

std::string ColumnFinder::title(std::size_t column) const {
    const auto& name = m_table.columns[column];
    return m_table.hasNames && !name.empty() ? concat("'", excerpt(name), "'") : std::to_string(column + 1);
}

std::string ColumnFinder::titles(const Indices& columns) const {
    constexpr std::size_t mostShown = 8;
    std::vector<std::string> shown;
    for (std::size_t index = 0; index < std::min(mostShown, columns.size()); ++index)
        shown.push_back(title(columns[index]));
    return join(shown, ", ") + (columns.size() > mostShown ? " and more" : "");
}

} // namespace headscope
