#include "engine/analyses/sentences/sentencetable.h"

#include "engine/core/strings.h"

#include <algorithm>

namespace headscope {
namespace {

using Columns = std::vector<SentenceColumn>;

constexpr int probabilityDecimals = 3;

bool needsMask(const SentenceColumn& column) {
    constexpr std::array fields{SentenceField::Damage, SentenceField::After, SentenceField::ConfidenceAfter,
                                SentenceField::Flip, SentenceField::ScoreAfter};
    return std::ranges::count(fields, column.field) > 0;
}

void addClassifierColumns(Columns& columns, const WorkspaceInfo& info, bool compares) {
    columns.push_back({SentenceField::Text, "text", "Text"});
    if (std::ranges::any_of(info.examples, [](const Example& example) { return example.pair.has_value(); }))
        columns.push_back({SentenceField::Pair, "pair", "Second text"});
    if (info.hasAnswers)
        columns.push_back({SentenceField::Reference, "label", info.task->hasChoices ? "Answer" : "Label"});
    columns.push_back({SentenceField::Before, "before", compares ? "Before" : "Prediction"});
    columns.push_back({SentenceField::ConfidenceBefore, "probability_before", "P", probabilityDecimals});
    columns.push_back({SentenceField::After, "after", "After"});
    columns.push_back({SentenceField::ConfidenceAfter, "probability_after", "P", probabilityDecimals});
    columns.push_back({SentenceField::Flip, "flip", "Flip"});
    if (info.picks())
        columns.push_back(
            {SentenceField::Tokens, "log_probabilities", "Log P" + std::string(compares ? " before" : "")});
}

void addNumberColumns(Columns& columns, const WorkspaceInfo& info, const std::string& before) {
    const bool ranks = info.task->ranks;
    columns.push_back({SentenceField::Text, "text", ranks ? "Query" : "Text"});
    if (!info.examples.empty() && info.examples.front().pair)
        columns.push_back({SentenceField::Pair, "pair", ranks ? "Passages" : "Second text"});
    if (info.hasAnswers)
        columns.push_back({SentenceField::Reference, "label", ranks ? "Relevance" : "True score"});
    if (!ranks)
        return;
    columns.push_back({SentenceField::Before, "before", "Scores" + before});
    columns.push_back({SentenceField::After, "after", "Scores after"});
}

void addContrastColumns(Columns& columns, const WorkspaceInfo& info) {
    if (!info.task->hasChoices)
        columns.push_back({SentenceField::Text, "text", "Prompt"});
    columns.push_back({SentenceField::Right, "right", "Right answer"});
    columns.push_back({SentenceField::Wrong, "wrong", "Wrong answer"});
    columns.push_back({SentenceField::Tokens, "tokens", "Tokens"});
    columns.push_back({SentenceField::Flip, "flip", "Flip"});
}

void addOutputColumns(Columns& columns, const WorkspaceInfo& info, const std::string& before) {
    const bool translates = info.task->decodes;
    const std::string output = info.task->writes()            ? "Output"
                               : info.task->tags              ? "Tags"
                               : info.task->predictsNextToken ? "Next token"
                                                              : "Masks filled";
    columns.push_back({SentenceField::Text, "text", translates ? "Source" : "Text"});
    columns.push_back({SentenceField::Before, "before", output + before});
    columns.push_back({SentenceField::After, "after", output + " after"});
    if ((info.task->writes() || info.task->tags) && info.hasAnswers)
        columns.push_back({SentenceField::Reference, "reference", "Reference"});
}

Columns columnsFor(const WorkspaceInfo& info, bool compares) {
    const auto& damage = factsOf(damageFor(info));
    const std::string before = compares ? " before" : "";
    Columns columns{{SentenceField::Number, "example", "#", 0},
                    {SentenceField::Damage, "damage", "Damage", damage.decimals}};
    if (info.hasContrasts())
        addContrastColumns(columns, info);
    else if (info.task->makesNumbers())
        addNumberColumns(columns, info, before);
    else if (picksAnswer(info))
        addClassifierColumns(columns, info, compares);
    else
        addOutputColumns(columns, info, before);
    if (const std::string name(damage.scoreName), title(damage.scoreTitle); !name.empty()) {
        columns.push_back({SentenceField::ScoreBefore, name + "_before", title + before, damage.decimals});
        columns.push_back({SentenceField::ScoreAfter, name + "_after", title + " after", damage.decimals});
    }
    if (!compares)
        std::erase_if(columns, needsMask);
    return columns;
}

} // namespace

bool isFromFile(SentenceField field) {
    constexpr std::array fields{SentenceField::Number, SentenceField::Text,  SentenceField::Pair,
                                SentenceField::Right,  SentenceField::Wrong, SentenceField::Reference};
    return std::ranges::count(fields, field) > 0;
}

SentenceTable::SentenceTable(std::shared_ptr<const WorkspaceInfo> info, bool compares)
    : m_info(std::move(info)), m_compares(compares), m_columns(columnsFor(*m_info, compares)),
      m_rows(m_info->examples.size()) {}

void SentenceTable::add(SentenceReport report) {
    for (const auto& row : m_reports.emplace_back(std::make_shared<SentenceReport>(std::move(report)))->rows) {
        m_rows.at(row.index) = &row;
        ++m_done;
        m_changed += row.flip != Flip::None ? 1 : 0;
    }
}

std::string SentenceTable::text(int example, SentenceField field) const {
    const auto& source = m_info->examples[example];
    const auto* done = row(example);
    if (!done && !isFromFile(field))
        return {};
    switch (field) {
    case SentenceField::Text: return source.text;
    case SentenceField::Pair: return m_info->task->ranks ? join(source.choices, "\n") : source.pair.value_or("");
    case SentenceField::Right: return source.contrast->right;
    case SentenceField::Wrong: return source.contrast->wrong;
    case SentenceField::Reference:
        if (!m_info->task->classifies)
            return answerOf(source);
        return done && done->gold ? m_info->labels.at(*done->gold) : source.label;
    case SentenceField::Tokens: return done->tokens;
    case SentenceField::Before: return done->before.output;
    case SentenceField::After: return done->after.output;
    case SentenceField::Flip: return std::string(flipName(done->flip));
    default: return {};
    }
}

std::optional<double> SentenceTable::number(int example, SentenceField field) const {
    const auto* done = row(example);
    if (!done && field != SentenceField::Number)
        return std::nullopt;
    switch (field) {
    case SentenceField::Number: return example + 1;
    case SentenceField::Damage: return done->damage;
    case SentenceField::ConfidenceBefore: return done->before.confidence;
    case SentenceField::ConfidenceAfter: return done->after.confidence;
    case SentenceField::ScoreBefore: return done->before.score;
    case SentenceField::ScoreAfter: return done->after.score;
    default: return std::nullopt;
    }
}

CsvTable SentenceTable::csvOf(const std::vector<int>& examples) const {
    CsvTable table(1);
    table.reserve(examples.size() + 1);
    for (const auto& column : m_columns)
        table.back().emplace_back(column.name);
    table.back().insert(table.back().end(), {"line", "status"});
    for (const int example : examples) {
        auto& cells = table.emplace_back();
        cells.reserve(table.front().size());
        for (const auto& column : m_columns) {
            if (column.field == SentenceField::Number)
                cells.emplace_back(example + 1);
            else if (column.decimals)
                cells.emplace_back(number(example, column.field));
            else
                cells.emplace_back(text(example, column.field));
        }
        cells.insert(cells.end(), {m_info->examples[example].line, row(example) ? "done" : "pending"});
    }
    return table;
}

} // namespace headscope
