#include "app/gui/pages/heads/effectpanel.h"

#include "app/gui/controls/headtext.h"
#include "app/gui/controls/setboxes.h"
#include "engine/core/wording.h"
#include "widgets/estimatetext.h"
#include "widgets/layouts.h"
#include "widgets/look.h"
#include "widgets/plots/heatmapview.h"

#include <QLabel>

namespace headscope {

EffectPanel::EffectPanel(Desk& desk, QWidget* parent)
    : LazyView(desk, parent), m_title(headingLabel({})),
      m_basis(lineLabel("effectBasis", Tone::Muted, typeScale::small)), m_heatmap(new HeatmapView) {
    setObjectName("effect");
    m_heatmap->setAccessibleName(tr("Change with each head off alone"));
    auto* layout = columnIn(this, 0);
    layout->addWidget(m_title);
    layout->addWidget(m_basis);
    layout->addWidget(m_heatmap, 1);
    connect(&desk.scores, &LiveScores::changed, this, &EffectPanel::refreshSoon);
    connect(&desk.effects, &HeadEffects::changed, this, &EffectPanel::refreshSoon);
}

void EffectPanel::refresh() {
    const auto& measured = desk().effects.measured();
    const auto* importance = desk().scores.map(ScoreKind::Importance);
    const bool isMeasured = !measured.estimates.empty();
    const auto effects = isMeasured ? measured : desk().effects.guessed();
    m_title->setText(
        (isMeasured ? tr("Measured change in %1 with each head off") : tr("Guessed change in %1 with each head off"))
            .arg(nameInSentence(effects.metric)));
    m_caveat.clear();
    auto basis = tr("Not scored.");
    if (isMeasured) {
        basis = tr("On %1; %2. Dots mark significant changes.")
                    .arg(effects.basis, toQString(desk().effects.sweep().conditions()));
        if (effects.extent.done < effects.extent.total)
            m_caveat =
                tr("Partial: %1 of %2 heads.").arg(formatCount(effects.extent.done), formatCount(effects.extent.total));
    } else if (importance) {
        basis =
            tr("From the gradient, on %1, with %2.")
                .arg(toQString(spellSample(importance->total, importance->available)), describeMask(importance->mask));
        if (!importance->isComplete())
            m_caveat =
                tr("Partial: %1 of %2 examples.").arg(formatCount(importance->done), formatCount(importance->total));
    }
    m_basis->setText((m_caveat + ' ' + basis).trimmed());
    setTone(m_basis, m_caveat.isEmpty() ? Tone::Muted : Tone::Caution);
    m_heatmap->setScores(effects.changes, changeTitle(effects.metric),
                         isLowerBetter(effects.metric) ? ColourMap::RedAboveZero : ColourMap::RedBelowZero);
    std::map<HeadId, HeatmapView::Significance> marks;
    for (const auto head : effects.significant)
        marks[head] = HeatmapView::Significance::Corrected;
    m_heatmap->setSignificance(std::move(marks));
}

Figure EffectPanel::figure() {
    refresh();
    if (m_heatmap->scores().values().empty())
        return {};
    const bool isMeasured = !desk().effects.measured().estimates.empty();
    auto figure = m_heatmap->figure();
    figure.name = "effect";
    figure.title = m_title->text();
    figure.caption =
        describeSet(desk().document, isMeasured ? desk().document.workspace() : desk().document.scoredSet()) + ". " +
        m_basis->text().mid(m_caveat.size()).trimmed();
    if (desk().document.mask().count() > 0)
        figure.caption += tr(" Crosses mark the heads that are off.");
    figure.caveat = m_caveat;
    if (isMeasured) {
        const auto sweep = desk().effects.sweep();
        figure.command = commandFor(sweep);
        figure.numbers = [sweep] { return sweep.table(); };
    }
    return figure;
}

} // namespace headscope
