#include "app/gui/state/scoreboard.h"

#include "app/gui/state/secondset.h"

#include <QScopedValueRollback>

namespace headscope {

Scoreboard::Scoreboard(Workbench& workbench) : m_workbench(workbench) {
    for (const auto kind : allScoreKinds) {
        const auto* channel = &scoring(kind).channel;
        connect(channel, &RequestChannel::runningChanged, this, [this, kind] { emit m_workbench.scoresChanged(kind); });
        connect(channel, &RequestChannel::progressed, &workbench, &Workbench::activityChanged);
        connect(channel, &RequestChannel::answered, &workbench, &Workbench::computed);
        connect(channel, &RequestChannel::failed, this,
                [this](const Ending& ending) { emit m_workbench.failed(QString::fromStdString(ending.message)); });
    }
    connect(&workbench, &Workbench::saving, this, &Scoreboard::addTo);
    connect(&workbench.secondSet(), &SecondSet::calibrationChanged, this, [this] {
        if (m_isRestarting)
            return;
        // A slice is a part of one set.
        m_slice.reset();
        rescore();
    });
}

bool Scoreboard::isCurrent() const {
    return m_mask.computesSameAs(m_workbench.mask()) && std::ranges::all_of(allScoreKinds, [this](ScoreKind kind) {
               return !isWanted(kind) || scoring(kind).isDoneOrRunning();
           });
}

std::optional<Progress> Scoreboard::progress() const {
    if (std::ranges::none_of(allScoreKinds, [this](ScoreKind kind) { return isScoring(kind); }))
        return std::nullopt;
    constexpr std::int64_t stepsPerScore = 1000;
    Progress all{"Scoring heads"};
    for (const auto kind : allScoreKinds) {
        const auto& map = scores(kind);
        all.done += map && map->total > 0 ? stepsPerScore * map->done / map->total : 0;
        all.total += isWanted(kind) ? stepsPerScore : 0;
    }
    return all;
}

void Scoreboard::rescoreUnder(const HeadMask& mask) {
    m_mask = mask;
    // All go first, so that no view sees new scores of one kind beside old ones of another.
    for (auto& scoring : m_scorings)
        scoring.map.reset();
    for (const auto kind : allScoreKinds) {
        if (isWanted(kind))
            start(kind);
        else
            emit m_workbench.scoresChanged(kind);
    }
}

void Scoreboard::request(ScoreKind kind) {
    m_wantsAttnLrp = m_wantsAttnLrp || kind == ScoreKind::AttnLrp;
    if (m_workbench.hasData() && !scoring(kind).isDoneOrRunning() && !m_isRestarting)
        start(kind);
}

ScoreRequest Scoreboard::requestFor(ScoreKind kind) const {
    // "All" target positions of a large set would take hours, so LRP takes at most one per example there.
    const auto examples = static_cast<int>(infoOf(m_workbench.calibrationWorkspace()).examples.size());
    return {.kind = kind,
            .mask = m_mask,
            .examples = m_sample,
            .targetPositions = m_sample > 0 ? m_sample : std::max(defaultSample, examples),
            .isPerToken = m_isPerToken && kind == ScoreKind::Importance,
            .slice = m_slice};
}

void Scoreboard::start(ScoreKind kind) {
    scoring(kind).map.reset();
    if (const auto& workspace = m_workbench.calibrationWorkspace(); workspace && !infoOf(workspace).examples.empty()) {
        const auto request = requestFor(kind);
        if (const auto* stored = m_workbench.stored().scoresFor(workspace, request)) {
            scoring(kind).map = *stored;
            scoring(kind).channel.cancel();
            emit m_workbench.scoresChanged(kind);
            return;
        }
        // A view that asks for a score whenever it stops must not start one in the middle of this.
        const QScopedValueRollback restarting(m_isRestarting, true);
        scoring(kind).channel.start<ScoreMap>(
            "Scoring heads",
            [&](auto listener) { return m_workbench.session().scoreHeads(workspace, request, std::move(listener)); },
            [this, kind](ScoreMap map) {
                scoring(kind).map = std::move(map);
                emit m_workbench.scoresChanged(kind);
            });
    }
    emit m_workbench.scoresChanged(kind);
}

void Scoreboard::cancel() {
    for (auto& scoring : m_scorings)
        scoring.channel.cancel();
}

void Scoreboard::clear() {
    const QScopedValueRollback restarting(m_isRestarting, true);
    cancel();
    for (auto& scoring : m_scorings)
        scoring.map.reset();
    m_mask = {};
    m_slice.reset();
    m_wantsAttnLrp = false;
}

void Scoreboard::addTo(Study& study) const {
    study.scoring = {m_mask, m_sample, m_isPerToken, m_workbench.secondSet().isCalibration(), m_slice};
    for (const auto& scoring : m_scorings)
        if (scoring.map && scoring.map->isComplete())
            study.results.scores.push_back({m_workbench.calibrationWorkspace(), m_slice, *scoring.map});
}

void Scoreboard::restore(const ScoringChoice& choice) {
    {
        const QScopedValueRollback restarting(m_isRestarting, true);
        m_workbench.secondSet().setCalibration(choice.isOnSecondSet);
    }
    m_mask = choice.mask;
    m_sample = choice.sample;
    m_isPerToken = choice.isPerToken;
    m_slice = choice.slice;
    m_wantsAttnLrp =
        m_workbench.stored().scoresFor(m_workbench.calibrationWorkspace(), requestFor(ScoreKind::AttnLrp)) != nullptr;
    rescoreUnder(choice.mask);
}

void Scoreboard::setSample(int size) {
    m_sample = size;
    rescore();
}

void Scoreboard::setPerToken(bool isPerToken) {
    if (std::exchange(m_isPerToken, isPerToken) != isPerToken)
        start(ScoreKind::Importance);
}

void Scoreboard::setSlice(std::optional<Slice> slice) {
    if (slice == m_slice)
        return;
    m_slice = std::move(slice);
    rescore();
}

} // namespace headscope
