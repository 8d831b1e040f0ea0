#include "app/gui/pages/compare/damageranking.h"

#include "engine/probe/statistics.h"
#include "widgets/explanations.h"
#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/texttable.h"

#include <QLabel>

namespace headscope {

QString formatCorrelation(std::optional<double> value) {
    return value ? formatNumber(*value, 2).replace('-', "−") : "n/a";
}

DamageRanking::DamageRanking(QWidget* parent)
    : QWidget(parent), m_title(plainLabel()),
      m_table(new TextTable("ranking", tr("Rank correlation of each score with the damage"))) {
    m_title->setObjectName("rankingTitle");
    m_title->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);
    m_table->setSizePolicy(QSizePolicy::Preferred, QSizePolicy::Expanding);
    auto* layout = columnIn(this, spacing::tight);
    layout->addWidget(m_title);
    layout->addWidget(m_table, 1);
    setMinimumWidth(fontMetrics().averageCharWidth() * 46);
    connect(m_table, &QTableWidget::cellClicked, this, [this](int row) { emit scoreChosen(allScoreKinds.at(row)); });
}

void DamageRanking::rank(const ScoreCatalogue& catalogue, const ScoreSource& damage, const WorkspaceHandle& set) {
    const auto changes = catalogue.find(damage);
    const bool isRise = isLowerBetter(damage.metric);
    HeadScores harm;
    for (const auto& [head, change] : changes.values.values())
        harm.set(head, isRise ? change : -change);
    m_title->setText((isRise ? tr("Spearman r with the rise in %1") : tr("Spearman r with the fall in %1"))
                         .arg(toQString(metricTitle(damage.metric))) +
                     (set == damage.set ? QString() : tr("\nScores on one set, damage on the other")));

    QList<QStringList> rows;
    m_numbers = {{"score", "damage", "spearman", "spearman_within_layers", "heads", "caveat"}};
    for (const auto kind : allScoreKinds) {
        const ScoreSource source{set, kind};
        const auto score = catalogue.find(source);
        auto& row = rows.emplace_back(QStringList{source.title()});
        const auto raw = correlate(score.values, harm);
        const auto within = correlateWithinLayers(score.values, harm);
        QStringList caveats{score.caveat, changes.caveat};
        caveats.removeAll({});
        for (const auto& value : {raw.spearman, within.spearman})
            row << (raw.heads == 0 ? "–" : (caveats.empty() ? "" : "≈ ") + formatCorrelation(value));
        m_numbers.push_back({source.spelling(), damage.spelling(), raw.spearman, within.spearman, raw.heads,
                             caveats.join("; ").toStdString()});
    }
    m_table->setRows({tr("Score"), tr("Raw"), tr("Within layers")}, rows);
    for (int row = 0; row < rows.size(); ++row)
        m_table->item(row, 0)->setToolTip(explanationOf(allScoreKinds.at(row)));
}

} // namespace headscope
