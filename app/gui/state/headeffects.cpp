#include "app/gui/state/headeffects.h"

#include "engine/analyses/roles/roles.h"
#include "engine/analyses/sentences/examplecosts.h"

namespace headscope {
namespace {

constexpr int sentencesForRoles = 200;

} // namespace

std::optional<double> Effects::harmOf(HeadId head) const {
    const auto change = changes.at(head);
    return change && !isLowerBetter(metric) ? -*change : change;
}

HeadEffects::HeadEffects(Document& document, Focus& focus, Runner& runner, const LiveScores& scores)
    : m_document(document), m_focus(focus), m_runner(runner), m_scores(scores) {
    const auto follow = [this](const AnalysisKind* kind) {
        if (kind == &SweepAnalysis::description || kind == &RoleAnalysis::description)
            forget();
    };
    connect(&document, &Document::resultChanged, this, follow);
    connect(&runner, &Runner::changed, this, follow);
    connect(&document, &Document::opened, this, [this] {
        m_measured.reset();
        m_roles.reset();
    });
    connect(&focus, &Focus::trialSampleChanged, this, &HeadEffects::forget);
    connect(&document, &Document::maskChanged, this, [this] {
        if (const auto& ablation = m_document.mask().ablation(); std::exchange(m_ablation, ablation) != ablation)
            forget();
    });
}

void HeadEffects::forget() {
    m_measured.reset();
    m_roles.reset();
    emit changed();
}

Effects HeadEffects::guessed() const {
    const auto* importance = m_scores.map(ScoreKind::Importance);
    return {infoOf(m_document.scoredSet()).hasContrasts() ? Metric::LogitDifference : Metric::Loss,
            importance ? importance->lossChangeGuess : HeadScores()};
}

SweepAnalysis HeadEffects::sweep() const {
    const auto& study = m_document.study();
    const auto onSample = [&](int sample) {
        SweepAnalysis sweep;
        sweep.subject = {m_document.workspace(), {}, study.decoding};
        sweep.subject.mask.setAblation(m_document.mask().ablation());
        sweep.metrics = {sensitiveMetricOf(*m_document.info())};
        sweep.addsFreeMetrics = true;
        sweep.sample = sample < std::ssize(m_document.info()->examples) ? sample : 0;
        sweep.resume(study);
        return sweep;
    };
    const auto progressOf = [](const SweepAnalysis& sweep) { return std::pair(sweep.trials.size(), sweep.examples()); };
    auto best = onSample(m_focus.trialSample() > 0 ? m_focus.trialSample() : ScoringChoice().sample);
    for (const auto* known : study.all<SweepAnalysis>())
        if (auto other = onSample(known->sample); !other.trials.empty() && progressOf(other) > progressOf(best))
            best = std::move(other);
    return best;
}

const Effects& HeadEffects::measured() const {
    if (m_measured)
        return *m_measured;
    const auto shown = sweep();
    const auto metric = shown.metrics.front();
    Effects effects{.metric = metric,
                    .estimates = shown.estimates(metric),
                    .extent = shown.extent(),
                    .basis = QString::fromStdString(shown.basis())};
    const auto summary = summariseSweep(effects.estimates, static_cast<int>(effects.extent.total));
    effects.changes = summary.changes;
    for (const auto& [head, pValue] : summary.correctedPValues.values())
        if (pValue < significanceLevel)
            effects.significant.insert(head);
    return m_measured.emplace(std::move(effects));
}

SweepAnalysis HeadEffects::nextSweep() const {
    const auto all = sweep();
    const auto of = [&all](const std::set<HeadId>& heads) {
        auto some = all;
        some.heads = heads;
        std::erase_if(some.trials, [&](const auto& trial) { return !heads.empty() && !heads.contains(trial.first); });
        return some;
    };
    if (auto asked = of(m_askedHeads); m_runner.isAsked(asked))
        return asked;
    auto selected = of(m_focus.selection());
    return m_runner.isAsked(all) || selected.isComplete() ? all : selected;
}

void HeadEffects::measure() {
    const auto asked = nextSweep();
    m_askedHeads = asked.heads;
    // So that the Lab shows this sweep too.
    m_focus.setTrialSample(asked.sample);
    m_runner.ask(asked);
}

const std::map<HeadId, std::set<Role>>* HeadEffects::roles() const {
    const auto* found = m_document.study().latest<RoleAnalysis>();
    if (found && !m_roles) {
        m_roles.emplace();
        for (const auto& test : found->report->scores)
            if (test.hasRole)
                (*m_roles)[test.head].insert(test.role);
    }
    return found ? &*m_roles : nullptr;
}

bool HeadEffects::isFindingRoles() const {
    return !m_runner.queueOf(RoleAnalysis::description).empty();
}

void HeadEffects::findRoles() {
    RoleAnalysis roles;
    roles.subject = {m_document.workspace()};
    roles.request.sentences = sentencesForRoles;
    m_runner.ask(roles);
}

} // namespace headscope
