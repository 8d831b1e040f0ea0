#include "engine/data/columnclues.h"

#include "engine/core/strings.h"
#include "engine/core/tasks/task.h"

#include <algorithm>

namespace headscope {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t longestName = 60;

bool has(const Names& names, const std::string& name) {
    return std::ranges::find(names, name) != names.end();
}

bool isSentence(std::string_view text) {
    const auto words = 1 + std::ranges::count(text, ' ');
    // In scripts without spaces, nearly every character takes three bytes.
    const auto wideCharacters = std::ranges::count_if(text, [](unsigned char byte) { return byte >= 0xE0; });
    return words > 2 || wideCharacters > 5 || text.ends_with('.') || text.ends_with('!') || text.ends_with('?');
}

} // namespace

std::string plainName(std::string_view name) {
    auto plain = asciiLower(std::string(name));
    std::erase_if(plain, [](char letter) { return std::string_view(" \t\n_-\"").find(letter) != std::string::npos; });
    return plain;
}

const std::vector<std::pair<std::string, std::string>>& pairNames() {
    static const std::vector<std::pair<std::string, std::string>> names{
        {"sentence1", "sentence2"}, {"premise", "hypothesis"}, {"question1", "question2"}, {"question", "sentence"},
        {"question", "passage"},    {"text1", "text2"},        {"texta", "textb"},         {"sentencea", "sentenceb"},
        {"text", "textpair"},       {"#1string", "#2string"}};
    return names;
}

const Names& promptNames() {
    static const Names names{"prompt",          "cleanprompt", "clean",  "cleaninput",
                             "oneprefixprefix", "context",     "prefix", "question"};
    return names;
}

const Names& rightAnswerNames() {
    static const Names names{"right", "rightanswer", "correct", "correctanswer", "targettrue", "oneprefixwordgood",
                             "good",  "answer",      "target"};
    return names;
}

const Names& wrongAnswerNames() {
    static const Names names{"wrong", "wronganswer", "incorrect", "incorrectanswer", "targetfalse", "oneprefixwordbad",
                             "bad",   "distractor",  "foil"};
    return names;
}

const Names& corruptedPromptNames() {
    static const Names names{"corrupted",     "corruptedprompt", "corrupt",
                             "corruptprompt", "corruptedinput",  "counterfactual"};
    return names;
}

std::string referenceStem(const std::string& plain) {
    for (const std::string_view stem : {"reference", "ref", "target", "tgt", "translation", "summary"}) {
        if (!plain.starts_with(stem))
            continue;
        const auto suffix = std::string_view(plain).substr(stem.size());
        if (suffix.empty() || parseInteger(suffix) || (suffix.size() == 1 && suffix[0] >= 'a' && suffix[0] <= 'h'))
            return std::string(stem);
    }
    return {};
}

bool isTextName(const std::string& plain) {
    return std::ranges::any_of(allTasks(), [&](Task task) { return has(task->textColumns, plain); }) ||
           std::ranges::any_of(pairNames(), [&](const auto& names) { return plain == names.first; });
}

bool isAnswerName(const std::string& plain) {
    return std::ranges::any_of(allTasks(),
                               [&](Task task) { return !task->makesNumbers() && has(task->answerColumns, plain); }) ||
           !referenceStem(plain).empty();
}

bool isMetadataName(const std::string& name) {
    static const Names names{"id",    "idx",   "index", "uid",    "guid",     "uuid",      "qid1",
                             "qid2",  "#1id",  "#2id",  "pairid", "promptid", "captionid", "docid",
                             "genre", "split", "url",   "lang",   "language", "unnamed:0"};
    return has(names, plainName(name)) || name.ends_with("_parse");
}

bool couldBeName(std::string_view cell) {
    const auto name = trimmed(cell);
    return name.size() <= longestName && std::ranges::count(name, ' ') < 4 && !parseNumber(name) &&
           !name.ends_with('.') && !name.ends_with('!') && !name.ends_with('?');
}

ColumnSample::ColumnSample(const Table& table, std::size_t column, std::size_t firstRow) {
    constexpr std::size_t mostRows = 1000;
    const auto available = table.rowCount() - firstRow;
    m_rows = std::min(mostRows, available);
    for (std::size_t index = 0; index < m_rows; ++index) {
        auto value = trimmed(table.cell(firstRow + index * available / m_rows, column));
        if (value.empty())
            continue;
        ++m_filled;
        if (parseNumber(value))
            ++m_numbers;
        else if (isSentence(value))
            ++m_sentences;
        m_values.insert(std::move(value));
    }
}

bool ColumnSample::couldBeLabels() const {
    if (isProse())
        return 10 * m_values.size() <= m_filled;
    // Labels need not repeat in a short file, but ten different numbers are identifiers.
    const bool areIdentifiers = isNumeric() && m_values.size() == m_filled && m_filled >= 10;
    return repeats() || (m_filled > 0 && m_filled < 200 && !areIdentifiers);
}

bool ColumnSample::isBoilerplate() const {
    constexpr std::size_t sharedBytes = 8;
    return m_filled > 1 && std::ranges::all_of(m_values, [this](const std::string& value) {
               return value.compare(0, sharedBytes, *m_values.begin(), 0, sharedBytes) == 0;
           });
}

} // namespace headscope
