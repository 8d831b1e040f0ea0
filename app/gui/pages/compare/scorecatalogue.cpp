#include "app/gui/pages/compare/scorecatalogue.h"

#include "app/gui/pages/scores/scorepanel.h"
#include "app/gui/state/scoreboard.h"
#include "widgets/explanations.h"
#include "widgets/look.h"

namespace headscope {

QString ScoreSource::title() const {
    return score ? ScorePanel::titleOf(*score) : QObject::tr("Ablation: %1").arg(toQString(metricTitle(metric)));
}

QString ScoreSource::explanation() const {
    return score ? explanationOf(*score)
                 : QObject::tr("The change with each head off alone. %1").arg(explanationOf(metric));
}

std::string ScoreSource::spelling() const {
    return score ? std::string(scoreName(*score)) : "ablation:" + std::string(metricName(metric));
}

ScoreCatalogue::ScoreCatalogue(Workbench& workbench, TrialStore& store, QObject* parent)
    : QObject(parent), m_workbench(workbench), m_store(store) {
    for (const auto kind : allScoreKinds) {
        m_scorings[kind].channel = &workbench.addChannel();
        connect(m_scorings[kind].channel, &RequestChannel::runningChanged, this, &ScoreCatalogue::changed);
    }
    connect(&workbench, &Workbench::opened, this, [this] { m_scoredMask = {}; });
    connect(&workbench, &Workbench::secondSetChanged, this, &ScoreCatalogue::dropClosedSets);
    connect(&workbench, &Workbench::scoresChanged, this, [this](ScoreKind kind) {
        if (const auto& map = m_workbench.scores(kind)) {
            if (map->mask.offHeads() != m_scoredMask.offHeads())
                for (const auto& plan : std::exchange(m_started, {}))
                    m_store.stop(plan);
            m_scoredMask = map->mask;
        }
        emit changed();
    });
    connect(&workbench, &Workbench::saving, this, [this](Study& study) {
        // Before the heatmaps' own, which a study is to open on.
        auto& scores = study.results.scores;
        for (const auto& [kind, scoring] : m_scorings)
            if (scoring.map && scoring.map->isComplete())
                scores.insert(scores.begin(), {scoring.set, std::nullopt, *scoring.map});
    });
    connect(&workbench, &Workbench::restored, this, [this] {
        for (auto& [kind, scoring] : m_scorings)
            scoring = {scoring.channel};
    });
    for (const auto signal : {&Workbench::maskChanged, &Workbench::decodingChanged})
        connect(&workbench, signal, this, &ScoreCatalogue::changed);
    for (const auto signal : {&TrialStore::changed, &TrialStore::sampleChanged})
        connect(&store, signal, this, &ScoreCatalogue::changed);
}

HeadMask ScoreCatalogue::mask() const {
    auto mask = m_scoredMask;
    mask.setAblation(m_workbench.mask().ablation());
    return mask;
}

TrialPlan ScoreCatalogue::planOf(const ScoreSource& source) const {
    return {.workspace = source.set,
            .metric = source.metric,
            .sample = m_store.sample(),
            .base = mask().withOriginalWeights(),
            .decoding = m_workbench.decoding(),
            .heads = headsLeftOn(infoOf(source.set).layout, m_scoredMask)};
}

bool ScoreCatalogue::isOnHeatmaps(const ScoreSource& source) const {
    return source.set == m_workbench.calibrationWorkspace();
}

ScoreCatalogue::Entry ScoreCatalogue::find(const ScoreSource& source) const {
    if (source.isAblation())
        return findAblation(source);
    return entryOf(mapOf(source), isOnHeatmaps(source)
                                      ? m_workbench.isScoring(*source.score)
                                      : isOwn(source) && m_scorings.at(*source.score).channel->isRunning());
}

bool ScoreCatalogue::isOwn(const ScoreSource& source) const {
    const auto& scoring = m_scorings.at(*source.score);
    return scoring.set == source.set && scoring.mask.computesSameAs(mask()) && scoring.sample == m_store.sample();
}

ScoreRequest ScoreCatalogue::requestFor(const ScoreSource& source) const {
    ScoreRequest request{.kind = *source.score, .mask = mask(), .examples = m_store.sample()};
    request.targetPositions = std::max(request.targetPositions, request.examples);
    return request;
}

std::optional<ScoreMap> ScoreCatalogue::mapOf(const ScoreSource& source) const {
    if (isOnHeatmaps(source))
        return m_workbench.scores(*source.score);
    if (isOwn(source))
        return m_scorings.at(*source.score).map;
    const auto* stored = m_workbench.stored().scoresFor(source.set, requestFor(source));
    return stored ? std::optional(*stored) : std::nullopt;
}

ScoreCatalogue::Entry ScoreCatalogue::findAblation(const ScoreSource& source) const {
    const auto plan = planOf(source);
    Entry entry{.isRunning = m_store.isStarted(plan), .basis = describeExamples(plan)};
    for (const auto& [head, estimate] : m_store.estimates(plan))
        entry.values.set(head, estimate.change());
    const auto done = std::ssize(entry.values.values());
    entry.isComplete = done == std::ssize(plan.heads);
    if (!entry.isComplete && done > 0)
        entry.caveat = tr("partial, %1 of %2 heads").arg(formatCount(done), formatCount(std::ssize(plan.heads)));
    if (mask().weights())
        entry.caveat += (entry.caveat.isEmpty() ? "" : ", ") + tr("with the original weights, not the changed ones");
    return entry;
}

ScoreCatalogue::Entry ScoreCatalogue::entryOf(const std::optional<ScoreMap>& map, bool isRunning) const {
    if (!map)
        return {.isRunning = isRunning};
    const auto unit = toQString(map->unit);
    auto basis = map->total < map->available
                     ? tr("sample of %1 in %2 %3").arg(formatCount(map->total), formatCount(map->available), unit)
                     : tr("all %1 (%2)").arg(unit, formatCount(map->total));
    if (map->isPerToken)
        basis += tr(", per token");
    QStringList caveats;
    if (!map->isComplete())
        caveats << tr("partial, %1 of %2 %3").arg(formatCount(map->done), formatCount(map->total), unit);
    if (!map->mask.computesSameAs(mask()))
        caveats << tr("scored with another kind of ablation");
    if (!map->slice.empty())
        caveats << tr("only on “%1”").arg(toQString(map->slice));
    return {map->raw, map->isComplete(), isRunning, basis, caveats.join(", ")};
}

void ScoreCatalogue::compute(const ScoreSource& source) {
    if (const auto entry = find(source); entry.isComplete || entry.isRunning)
        return;
    if (source.isAblation()) {
        m_store.start(m_started.emplace_back(planOf(source)));
    } else if (isOnHeatmaps(source)) {
        m_workbench.requestScore(*source.score);
    } else {
        auto& scoring = m_scorings.at(*source.score);
        scoring = {scoring.channel, source.set, mask(), m_store.sample()};
        const auto request = requestFor(source);
        scoring.channel->start<ScoreMap>(
            "Scoring heads on the other set",
            [&](auto listener) { return m_workbench.session().scoreHeads(source.set, request, std::move(listener)); },
            [this, &scoring](ScoreMap map) {
                scoring.map = std::move(map);
                emit changed();
            });
    }
}

void ScoreCatalogue::stop(const ScoreSource& source) {
    if (source.isAblation())
        m_store.stop(planOf(source));
    else if (!isOnHeatmaps(source))
        m_scorings.at(*source.score).channel->cancel();
    else if (m_workbench.isScoring(*source.score))
        m_workbench.scoreboard().cancel();
}

void ScoreCatalogue::dropClosedSets() {
    std::erase_if(m_started, [this](const TrialPlan& plan) { return !m_workbench.isOpen(plan.workspace); });
    for (auto& [kind, scoring] : m_scorings) {
        if (!m_workbench.isOpen(scoring.set)) {
            scoring = {scoring.channel};
            scoring.channel->cancel();
        }
    }
}

} // namespace headscope
