#pragma once

#include "engine/analyses/sentences/sentencerows.h"
#include "engine/core/csv.h"

#include <memory>

namespace headscope {

enum class SentenceField {
    Number,
    Damage,
    Text,
    Pair,
    Right,
    Wrong,
    Tokens,
    Reference,
    Before,
    ConfidenceBefore,
    After,
    ConfidenceAfter,
    Flip,
    ScoreBefore,
    ScoreAfter
};

/// Whether the data's file holds the field, so that it is known before the model has run.
bool isFromFile(SentenceField field);

struct SentenceColumn {
    SentenceField field = SentenceField::Number;
    /// In JSON, CSV and flags.
    std::string name;
    std::string title;
    /// Set for numbers.
    std::optional<int> decimals;
};

/// Every example under one mask, done or pending. Copies share their rows, so another thread can take one cheaply.
class SentenceTable {
public:
    SentenceTable() = default;
    /// With no head off there is nothing to compare, and only the original model's columns remain.
    SentenceTable(std::shared_ptr<const WorkspaceInfo> info, bool compares);

    void add(SentenceReport report);

    const WorkspaceInfo& info() const { return *m_info; }
    bool compares() const { return m_compares; }
    const std::vector<SentenceColumn>& columns() const { return m_columns; }
    int size() const { return static_cast<int>(m_rows.size()); }
    int done() const { return m_done; }
    bool isComplete() const { return m_done == size(); }
    /// Of those done, how many have a flip.
    int changed() const { return m_changed; }

    /// Null while the example is pending.
    const SentenceRow* row(int example) const { return m_rows[example]; }
    /// Several references take a line each. A label has the model's name for it once its row is done.
    std::string text(int example, SentenceField field) const;
    std::optional<double> number(int example, SentenceField field) const;

    /// These examples in this order, with their line in the file and whether they are done.
    CsvTable csvOf(const std::vector<int>& examples) const;

private:
    std::shared_ptr<const WorkspaceInfo> m_info;
    bool m_compares = false;
    std::vector<SentenceColumn> m_columns;
    std::vector<std::shared_ptr<const SentenceReport>> m_reports;
    std::vector<const SentenceRow*> m_rows;
    int m_done = 0;
    int m_changed = 0;
};

} // namespace headscope
