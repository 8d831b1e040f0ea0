#include "app/gui/pages/heads/scorepanel.h"

#include "widgets/estimatetext.h"
#include "widgets/explanations.h"
#include "widgets/layouts.h"

#include <QLabel>
#include <QProgressBar>

namespace headscope {
namespace {

QString describeSample(const ScoreMap& map, bool isRunning) {
    const auto unit = toQString(map.unit);
    if (!map.isComplete())
        return (isRunning ? ScorePanel::tr("Partial: %1 of %2 %3") : ScorePanel::tr("Stopped at %1 of %2 %3"))
            .arg(formatCount(map.done), formatCount(map.total), unit);
    if (map.total < map.available)
        return ScorePanel::tr("%1 of %2 %3").arg(formatCount(map.total), formatCount(map.available), unit);
    return ScorePanel::tr("All %1 (%2)").arg(unit, formatCount(map.total));
}

} // namespace

ScorePanel::ScorePanel(ScoreKind kind, QWidget* parent)
    : QWidget(parent), m_kind(kind), m_sample(lineLabel("sample", Tone::Muted, typeScale::small)),
      m_mask(lineLabel("scoredMask", Tone::Muted, typeScale::small)),
      m_source(lineLabel("scoredData", Tone::Plain, typeScale::small)), m_progress(thinProgressBar()),
      m_heatmap(new HeatmapView), m_captions(new QVBoxLayout) {
    setObjectName(toQString(scoreName(kind)));
    m_heatmap->setAccessibleName(titleOf(kind));
    m_heatmap->setAccessibleDescription(explanationOf(kind));
    auto* title = headingLabel(titleOf(kind));
    title->setToolTip(explanationOf(kind));
    auto* heading = new QHBoxLayout;
    heading->setSpacing(spacing::usual);
    heading->addWidget(title);
    heading->addWidget(m_source, 1);
    m_captions->setSpacing(0);
    m_captions->addLayout(heading, 1);
    m_captions->addWidget(m_sample, 1);
    m_captions->addWidget(m_mask, 1);
    auto* layout = columnIn(this, 0);
    layout->addLayout(m_captions);
    layout->addWidget(m_progress);
    layout->addWidget(m_heatmap, 1);
}

void ScorePanel::setAlone(bool isAlone) {
    m_captions->setDirection(isAlone ? QBoxLayout::LeftToRight : QBoxLayout::TopToBottom);
}

void ScorePanel::setState(const State& state) {
    m_state = state;
    const auto& map = state.map;

    m_progress->setVisible(state.isRunning || (map && !map->isComplete()));
    setFraction(m_progress, map ? map->done : 0, map ? map->total : 1);
    m_source->setText(state.source);
    m_source->setToolTip(plainToolTip(state.source));

    if (map) {
        m_heatmap->setScores(state.showsRaw ? map->raw : map->scaled, toQString(scaleTitle(*map, state.showsRaw)));
        showCaptions(*map);
        return;
    }
    m_heatmap->setScores({}, {});
    m_sample->setText(state.isRunning ? tr("Starting…") : tr("Not scored"));
    setTone(m_sample, Tone::Muted);
    m_mask->clear();
    for (auto* caption : {m_sample, m_mask})
        caption->setToolTip({});
}

void ScorePanel::showCaptions(const ScoreMap& map) {
    m_sample->setText(describeSample(map, m_state.isRunning));
    m_sample->setToolTip(m_sample->text());
    setTone(m_sample, map.isComplete() ? Tone::Muted : Tone::Caution);

    const bool isCurrent = map.mask.computesSameAs(m_state.currentMask);
    auto mask = describeMask(map.mask);
    if (!map.mask.isEmpty())
        mask += " (" + toQString(ablationName(map.mask.ablation().kind)) + ')';
    m_mask->setText((isCurrent || map.mask.isEmpty() ? tr("Scored with %1") : tr("Earlier mask, %1")).arg(mask));
    m_mask->setToolTip(
        plainToolTip((isCurrent ? tr("Scored with %1.") : tr("Scored with %1.\nThat is not the current mask."))
                         .arg(describeMaskInFull(map.mask))));
    setTone(m_mask, isCurrent ? Tone::Muted : Tone::Caution);
}

Figure ScorePanel::figure(const QString& subject) const {
    const auto& map = m_state.map;
    auto figure = m_heatmap->figure();
    figure.name = objectName();
    figure.title = titleOf(m_kind);
    figure.caption = subject + '.';
    if (!map || !map->isComplete())
        figure.caveat = m_sample->text();
    if (!map)
        return figure;
    if (!map->slice.empty())
        figure.caption += tr(" Slice %1.").arg(toQString(map->slice));
    figure.caption += map->isComplete()
                          ? tr(" %1, scored with %2.").arg(m_sample->text(), describeMaskInFull(map->mask))
                          : tr(" Scored with %1.").arg(describeMaskInFull(map->mask));
    if (!m_state.currentMask.isEmpty())
        figure.caption += map->mask.computesSameAs(m_state.currentMask)
                              ? tr(" Crosses mark those heads.")
                              : tr(" Crosses mark the heads that were then switched off.");
    return figure;
}

} // namespace headscope
