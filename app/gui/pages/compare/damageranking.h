#pragma once

#include "app/gui/pages/compare/scorecatalogue.h"
#include "engine/core/csv.h"

#include <QWidget>

class QLabel;

namespace headscope {

class TextTable;

/// A table of how well each score ranks the heads by the damage that switching them off does.
class DamageRanking : public QWidget {
    Q_OBJECT

public:
    explicit DamageRanking(QWidget* parent = nullptr);

    /// `damage` is an ablation; the scores are those on `set`.
    void rank(const ScoreCatalogue& catalogue, const ScoreSource& damage, const WorkspaceHandle& set);
    const CsvTable& numbers() const { return m_numbers; }

signals:
    void scoreChosen(headscope::ScoreKind kind);

private:
    QLabel* m_title;
    TextTable* m_table;
    CsvTable m_numbers;
};

/// Two decimals, or "n/a".
QString formatCorrelation(std::optional<double> value);

} // namespace headscope
