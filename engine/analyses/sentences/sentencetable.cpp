#include "engine/analyses/sentences/sentencetable.h"

#include "engine/core/strings.h"

#include <algorithm>

namespace headscope {
namespace {

using Field = SentenceField;
using Columns = std::vector<SentenceColumn>;

constexpr int probabilityDecimals = 3;

bool needsMask(const SentenceColumn& column) {
    constexpr std::array fields{Field::Damage, Field::After, Field::ConfidenceAfter, Field::Flip, Field::ScoreAfter};
    return std::ranges::count(fields, column.field) > 0;
}

void addClassifierColumns(Columns& columns, const WorkspaceInfo& info, bool compares) {
    columns.push_back({Field::Text, "text", "Text"});
    if (std::ranges::any_of(info.examples, [](const Example& example) { return example.pair.has_value(); }))
        columns.push_back({Field::Pair, "pair", "Second text"});
    if (info.hasAnswers)
        columns.push_back({Field::Reference, "label", "Label"});
    columns.push_back({Field::Before, "before", compares ? "Before" : "Prediction"});
    columns.push_back({Field::ConfidenceBefore, "probability_before", "P", probabilityDecimals});
    columns.push_back({Field::After, "after", "After"});
    columns.push_back({Field::ConfidenceAfter, "probability_after", "P", probabilityDecimals});
    columns.push_back({Field::Flip, "flip", "Flip"});
}

void addContrastColumns(Columns& columns) {
    columns.push_back({Field::Text, "text", "Prompt"});
    columns.push_back({Field::Right, "right", "Right answer"});
    columns.push_back({Field::Wrong, "wrong", "Wrong answer"});
    columns.push_back({Field::Tokens, "tokens", "Tokens"});
    columns.push_back({Field::Flip, "flip", "Flip"});
}

void addOutputColumns(Columns& columns, const WorkspaceInfo& info, const std::string& before) {
    const bool translates = info.task->decodes;
    const std::string output = translates ? "Output" : info.task->predictsNextToken ? "Next token" : "Masks filled";
    columns.push_back({Field::Text, "text", translates ? "Source" : "Text"});
    columns.push_back({Field::Before, "before", output + before});
    columns.push_back({Field::After, "after", output + " after"});
    if (translates && info.hasAnswers)
        columns.push_back({Field::Reference, "reference", "Reference"});
}

Columns columnsFor(const WorkspaceInfo& info, bool compares) {
    const auto& damage = factsOf(damageFor(info));
    const std::string before = compares ? " before" : "";
    Columns columns{{Field::Number, "example", "#", 0}, {Field::Damage, "damage", "Damage", damage.decimals}};
    if (info.hasContrasts())
        addContrastColumns(columns);
    else if (info.task->classifies)
        addClassifierColumns(columns, info, compares);
    else
        addOutputColumns(columns, info, before);
    if (const std::string name(damage.scoreName), title(damage.scoreTitle); !name.empty()) {
        columns.push_back({Field::ScoreBefore, name + "_before", title + before, damage.decimals});
        columns.push_back({Field::ScoreAfter, name + "_after", title + " after", damage.decimals});
    }
    if (!compares)
        std::erase_if(columns, needsMask);
    return columns;
}

} // namespace

bool isFromFile(Field field) {
    constexpr std::array fields{Field::Number, Field::Text, Field::Pair, Field::Right, Field::Wrong, Field::Reference};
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

std::string SentenceTable::text(int example, Field field) const {
    const auto& source = m_info->examples[example];
    const auto* done = row(example);
    if (!done && !isFromFile(field))
        return {};
    switch (field) {
    case Field::Text: return source.text;
    case Field::Pair: return source.pair.value_or("");
    case Field::Right: return source.contrast->right;
    case Field::Wrong: return source.contrast->wrong;
    case Field::Reference:
        if (!m_info->task->classifies)
            return join(source.references, "\n");
        return done && done->gold ? m_info->labels.at(*done->gold) : source.label;
    case Field::Tokens: return done->tokens;
    case Field::Before: return done->before.output;
    case Field::After: return done->after.output;
    case Field::Flip: return std::string(flipName(done->flip));
    default: return {};
    }
}

std::optional<double> SentenceTable::number(int example, Field field) const {
    const auto* done = row(example);
    if (!done && field != Field::Number)
        return std::nullopt;
    switch (field) {
    case Field::Number: return example + 1;
    case Field::Damage: return done->damage;
    case Field::ConfidenceBefore: return done->before.confidence;
    case Field::ConfidenceAfter: return done->after.confidence;
    case Field::ScoreBefore: return done->before.score;
    case Field::ScoreAfter: return done->after.score;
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
            if (column.field == Field::Number)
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
