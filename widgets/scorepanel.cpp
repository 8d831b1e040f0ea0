#include "widgets/scorepanel.h"

#include "widgets/look.h"

#include <QLabel>
#include <QProgressBar>
#include <QVBoxLayout>

namespace headscope {
namespace {

QString explanationOf(ScoreKind kind) {
    if (kind == ScoreKind::Importance)
        return ScorePanel::tr("How strongly the loss responds to a gate on the head (Michel et al. 2019).");
    if (kind == ScoreKind::Relevance)
        return ScorePanel::tr(
            "The head's share in the top prediction, traced back from the output (Voita et al. 2019).");
    return ScorePanel::tr("The head's largest attention weight, averaged over tokens (Voita et al. 2019).");
}

QString scaleTitleOf(ScoreKind kind, bool isRaw) {
    if (kind == ScoreKind::Importance)
        return isRaw ? ScorePanel::tr("mean |gradient|, raw") : ScorePanel::tr("mean |gradient| ÷ layer's L2 norm");
    return kind == ScoreKind::Relevance ? ScorePanel::tr("share of the layer's relevance")
                                        : ScorePanel::tr("mean largest weight");
}

QString describeSample(const ScoreMap& map, bool isRunning) {
    const auto unit = toQString(map.unit);
    if (!map.isComplete())
        return (isRunning ? ScorePanel::tr("Partial: %1 of %2 %3") : ScorePanel::tr("Stopped at %1 of %2 %3"))
            .arg(formatCount(map.done), formatCount(map.total), unit);
    if (map.total < map.available)
        return ScorePanel::tr("Sample of %1 in %2 %3").arg(formatCount(map.total), formatCount(map.available), unit);
    return ScorePanel::tr("All %1 (%2)").arg(unit, formatCount(map.total));
}

} // namespace

ScorePanel::ScorePanel(ScoreKind kind, QWidget* parent)
    : QWidget(parent), m_kind(kind), m_sample(plainLabel()), m_mask(plainLabel()), m_progress(thinProgressBar()),
      m_heatmap(new HeatmapView) {
    setObjectName(toQString(scoreName(kind)));
    m_sample->setObjectName("sample");
    m_mask->setObjectName("scoredMask");
    m_heatmap->setAccessibleName(titleOf(kind));
    auto* title = headingLabel(titleOf(kind), 1.1);
    title->setToolTip(explanationOf(kind));
    for (auto* caption : {m_sample, m_mask})
        caption->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Fixed);

    auto* heading = new QHBoxLayout;
    heading->setSpacing(8);
    heading->addWidget(title, 0, Qt::AlignBaseline);
    heading->addWidget(m_mask, 1, Qt::AlignBaseline);
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->setSpacing(1);
    layout->addLayout(heading);
    layout->addWidget(m_sample);
    layout->addWidget(m_progress);
    layout->addWidget(m_heatmap, 1);
}

QString ScorePanel::titleOf(ScoreKind kind) {
    if (kind == ScoreKind::Importance)
        return tr("Importance");
    return kind == ScoreKind::Relevance ? tr("LRP relevance") : tr("Confidence");
}

void ScorePanel::setState(const State& state) {
    const auto& map = state.map;
    m_heatmap->setHeadMask(state.currentMask);
    m_progress->setVisible(state.isRunning || (map && !map->isComplete()));
    setFraction(m_progress, map ? map->done : 0, map ? map->total : 1);
    if (!map) {
        m_heatmap->setScores({}, {});
        m_sample->setText(state.isRunning ? tr("Starting…") : tr("Not scored"));
        setTone(m_sample, Tone::Muted);
        m_mask->clear();
        return;
    }
    m_heatmap->setScores(state.showsRaw ? map->raw : map->scaled, scaleTitleOf(m_kind, state.showsRaw));
    m_sample->setText(describeSample(*map, state.isRunning));
    setTone(m_sample, map->isComplete() ? Tone::Muted : Tone::Caution);

    const bool isCurrent = map->mask == state.currentMask;
    m_mask->setText(
        (isCurrent || map->mask.isEmpty() ? tr("with %1") : tr("earlier mask, %1")).arg(describeMask(map->mask)));
    m_mask->setToolTip(isCurrent ? QString() : tr("Scored under another mask than the current one."));
    setTone(m_mask, isCurrent ? Tone::Muted : Tone::Caution);
}

} // namespace headscope
