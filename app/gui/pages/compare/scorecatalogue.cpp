#include "app/gui/pages/compare/scorecatalogue.h"

#include "engine/core/wording.h"
#include "widgets/explanations.h"
#include "widgets/look.h"

namespace headscope {

QString ScoreSource::title() const {
    return score ? toQString(scoreTitle(*score)) : QObject::tr("Ablation: %1").arg(toQString(metricTitle(metric)));
}

QString ScoreSource::explanation() const {
    return score ? explanationOf(*score)
                 : QObject::tr("The change with each head off alone. %1").arg(explanationOf(metric));
}

std::string ScoreSource::spelling() const {
    return score ? std::string(scoreName(*score)) : "ablation:" + std::string(metricName(metric));
}

HeadMask ScoreCatalogue::mask() const {
    auto mask = m_desk.document.scoring().mask;
    mask.setAblation(m_desk.document.mask().ablation());
    return mask;
}

SweepAnalysis ScoreCatalogue::sweepOf(const ScoreSource& source) const {
    SweepAnalysis sweep;
    sweep.subject = {source.set, mask().asBase(), m_desk.document.decoding()};
    sweep.metrics = {source.metric};
    sweep.addsFreeMetrics = true;
    sweep.sample = m_desk.focus.trialSample();
    sweep.resume(m_desk.document.study());
    return sweep;
}

bool ScoreCatalogue::isOnHeatmaps(const ScoreSource& source) const {
    return source.set == m_desk.document.scoredSet();
}

ScoreAnalysis ScoreCatalogue::questionFor(const ScoreSource& source) const {
    ScoreAnalysis scores;
    scores.subject = {source.set, mask()};
    scores.request = {.kind = *source.score, .examples = m_desk.focus.trialSample()};
    scores.request.targetPositions = std::max(scores.request.targetPositions, scores.request.examples);
    return scores;
}

const ScoreAnalysis* ScoreCatalogue::scoresOf(const ScoreSource& source) const {
    return isOnHeatmaps(source) ? m_desk.scores.find(*source.score) : m_desk.document.study().find(questionFor(source));
}

ScoreCatalogue::Entry ScoreCatalogue::findAblation(const ScoreSource& source) const {
    const auto sweep = sweepOf(source);
    const auto [done, total, unit] = sweep.extent();
    QStringList caveats;
    if (done > 0 && done < total)
        caveats << QObject::tr("partial, %1 of %2 heads").arg(formatCount(done), formatCount(total));
    if (mask().weights())
        caveats << QObject::tr("with the original weights, not the changed ones");
    return {summariseSweep(sweep.estimates(source.metric)).changes, done == total, m_desk.runner.isAsked(sweep),
            toQString(sweep.basis()), caveats.join(", ")};
}

ScoreCatalogue::Entry ScoreCatalogue::find(const ScoreSource& source) const {
    if (source.isAblation())
        return findAblation(source);
    const bool isRunning =
        isOnHeatmaps(source) ? m_desk.scores.isScoring(*source.score) : m_desk.runner.isAsked(questionFor(source));
    if (!scoresOf(source))
        return {.isRunning = isRunning};
    const auto& map = *scoresOf(source)->map;
    QStringList caveats;
    if (!map.isComplete())
        caveats << QObject::tr("partial, %1 of %2 %3")
                       .arg(formatCount(map.done), formatCount(map.total), toQString(map.unit));
    if (!map.mask.computesSameAs(mask()))
        caveats << QObject::tr("scored with another kind of ablation");
    if (!map.slice.empty())
        caveats << QObject::tr("only on “%1”").arg(toQString(map.slice));
    return {map.raw, map.isComplete(), isRunning,
            toQString(spellSample(map.total, map.available, map.unit) + (map.isPerToken ? ", per token" : "")),
            caveats.join(", ")};
}

void ScoreCatalogue::compute(const ScoreSource& source) {
    if (find(source).isComplete)
        return;
    if (source.isAblation())
        m_desk.runner.ask(sweepOf(source));
    else if (isOnHeatmaps(source))
        m_desk.scores.request(*source.score);
    else
        m_desk.runner.ask(questionFor(source));
}

void ScoreCatalogue::stop(const ScoreSource& source) {
    if (source.isAblation())
        m_desk.runner.stop(sweepOf(source));
    else if (!isOnHeatmaps(source))
        m_desk.runner.stop(questionFor(source));
    else if (m_desk.scores.isScoring(*source.score))
        m_desk.scores.cancel();
}

} // namespace headscope
