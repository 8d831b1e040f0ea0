#include "app/gui/state/livescores.h"

namespace headscope {
namespace {

std::string slotOf(ScoreKind kind) {
    return std::string(scoreName(kind));
}

} // namespace

LiveScores::LiveScores(Document& document, Runner& runner) : m_document(document), m_runner(runner) {
    connect(&document, &Document::opened, this, [this] { m_wantsAttnLrp = map(ScoreKind::AttnLrp) != nullptr; });
    connect(&document, &Document::scoringChanged, this, &LiveScores::keepUp);
    const auto follow = [this](const AnalysisKind* kind) {
        if (kind == &ScoreAnalysis::description)
            emit changed();
    };
    connect(&document, &Document::resultChanged, this, follow);
    connect(&runner, &Runner::changed, this, follow);
}

ScoreAnalysis LiveScores::question(ScoreKind kind) const {
    const auto& [mask, sample, isPerToken, isOnSecondSet, slice] = m_document.scoring();
    ScoreAnalysis scores;
    scores.subject = {m_document.scoredSet(), mask};
    // "All" target positions of a large set would take hours, so LRP takes at most one per example there.
    const auto examples = static_cast<int>(scores.subject.info().examples.size());
    scores.request = {.kind = kind,
                      .examples = sample,
                      .targetPositions = sample > 0 ? sample : std::max(ScoringChoice().sample, examples),
                      .isPerToken = isPerToken && kind == ScoreKind::Importance,
                      .slice = slice};
    // A report then has the maps as the window first shows them.
    scores.isRaw = true;
    return scores;
}

const ScoreAnalysis* LiveScores::find(ScoreKind kind) const {
    return m_document.hasData() ? m_document.study().find(question(kind)) : nullptr;
}

bool LiveScores::isScoring(ScoreKind kind) const {
    return m_runner.isRunning(slotOf(kind));
}

bool LiveScores::isCurrent() const {
    return m_document.scoring().mask.computesSameAs(m_document.mask()) &&
           std::ranges::all_of(allScoreKinds, [this](ScoreKind kind) {
               return !isWanted(kind) || isScoring(kind) || (map(kind) && map(kind)->isComplete());
           });
}

void LiveScores::keepUp() {
    for (const auto kind : allScoreKinds)
        if (m_document.hasData() && isWanted(kind))
            m_runner.keepUp(slotOf(kind), question(kind), true);
    emit changed();
}

void LiveScores::request(ScoreKind kind) {
    m_wantsAttnLrp = m_wantsAttnLrp || kind == ScoreKind::AttnLrp;
    if (m_document.hasData())
        m_runner.keepUp(slotOf(kind), question(kind), true);
}

void LiveScores::cancel() {
    for (const auto kind : allScoreKinds)
        m_runner.cancel(slotOf(kind));
}

void LiveScores::rescore() {
    setSample(m_document.scoring().sample);
}

void LiveScores::setSample(int size) {
    auto choice = m_document.scoring();
    choice.mask = m_document.mask();
    choice.sample = size;
    m_document.setScoring(std::move(choice));
}

void LiveScores::setExamples(bool isOnSecondSet, std::optional<Slice> slice) {
    if (const auto& choice = m_document.scoring(); choice.isOnSecondSet != isOnSecondSet || choice.slice != slice)
        m_document.setScoring({m_document.mask(), choice.sample, choice.isPerToken, isOnSecondSet, std::move(slice)});
}

} // namespace headscope
