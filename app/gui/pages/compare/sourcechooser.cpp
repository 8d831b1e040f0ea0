#include "app/gui/pages/compare/sourcechooser.h"

#include "app/gui/controls/setboxes.h"
#include "widgets/explanations.h"
#include "widgets/layouts.h"
#include "widgets/look.h"

#include <QComboBox>
#include <QLabel>

namespace headscope {

SourceChooser::SourceChooser(Desk& desk, const QString& axis, QWidget* parent)
    : QWidget(parent), m_desk(desk), m_score(compactBox(axis + "Score", tr("Score on the %1 axis").arg(axis))),
      m_set(compactBox(axis + "Set", tr("Test set on the %1 axis").arg(axis))) {
    auto* row = rowIn(this, spacing::tight);
    row->addWidget(plainLabel(axis, Tone::Muted));
    row->addWidget(m_score);
    row->addWidget(m_set);
    m_score->setMaxVisibleItems(16);
    connect(m_set, &QComboBox::activated, this, [this] { setSource(source()); });
    for (const auto* box : {m_score, m_set})
        connect(box, &QComboBox::activated, this, &SourceChooser::chosen);
}

ScoreSource SourceChooser::source() const {
    auto source = m_choices.empty() ? ScoreSource() : m_choices.at(m_score->currentIndex());
    source.set = chosenSet(m_set, m_desk.document);
    return source;
}

void SourceChooser::setSource(const ScoreSource& source) {
    const auto& info = infoOf(source.set);
    listSets(m_set, m_desk.document);
    m_set->setCurrentIndex(source.set == m_desk.document.workspace() ? 0 : 1);
    m_choices.clear();
    for (const auto kind : allScoreKinds)
        m_choices.push_back({.score = kind});
    for (const auto metric : info.availableMetrics())
        m_choices.push_back({.metric = metric});
    m_score->clear();
    QStringList explanations;
    for (const auto& choice : m_choices) {
        m_score->addItem(choice.title());
        explanations << choice.explanation();
    }
    explainItems(m_score, explanations);
    // Every set has KL, whatever else it lacks.
    const int wanted = m_score->findText(source.title());
    m_score->setCurrentIndex(wanted >= 0 ? wanted : std::max(0, m_score->findText(ScoreSource().title())));
}

} // namespace headscope
