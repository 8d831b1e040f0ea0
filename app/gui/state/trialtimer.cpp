#include "app/gui/state/trialtimer.h"

#include "engine/core/wording.h"
#include "engine/probe/trialsjob.h"
#include "widgets/look.h"

namespace headscope {

TrialTimer::TrialTimer(const Document& document, Runner& runner, Activities& activities)
    : m_runner(runner), m_channel(activities.addChannel(Activities::Work::Passing)) {
    // Timing takes seconds, which is too long to spend on every key press.
    m_delay.setSingleShot(true);
    m_delay.setInterval(300);
    connect(&m_delay, &QTimer::timeout, this, &TrialTimer::timeNext);
    connect(&m_channel, &RequestChannel::runningChanged, this, &TrialTimer::changed, Qt::QueuedConnection);
    const auto giveWay = [this, &document] {
        m_channel.cancel();
        m_next.reset();
        m_timings.remove_if(
            [&](const Timing& timing) { return !timing.seconds || !document.study().hasSetsOf(timing.sweep); });
    };
    for (const auto signal : {&Document::secondSetChanged, &Document::decodingChanged})
        connect(&document, signal, this, giveWay);
    connect(&runner, &Runner::changed, this, [giveWay](const AnalysisKind* kind) {
        if (kind->needs.trials)
            giveWay();
    });
}

QString TrialTimer::describe(const std::vector<SweepAnalysis>& sweeps) {
    const auto& queue = m_runner.queueOf(SweepAnalysis::description);
    const auto earlier = std::exchange(m_next, std::nullopt);
    std::optional<double> seconds;
    bool isKnown = true;
    for (auto sweep : sweeps) {
        if (m_runner.isAsked(sweep))
            return sweeps.size() > 1 || (as<SweepAnalysis>(*queue.front()) && queue.front()->answers(sweep))
                       ? QString()
                       : tr("waiting for its turn");
        const auto missing = sweep.missingHeads();
        if (missing.empty())
            continue;
        if (const auto& info = sweep.subject.info();
            sweep.subject.mask.ablation().kind == AblationKind::Patch && !info.hasCorruptedPrompts())
            return tr("%1 has no corrupted prompts").arg(toQString(dataName(info)));
        // What a sweep lacks can change with every trial of another.
        if (!queue.empty())
            return tr("after what is running");
        sweep.heads = {missing.begin(), missing.end()};
        const auto timing =
            std::ranges::find_if(m_timings, [&sweep](const Timing& one) { return one.sweep.answers(sweep); });
        if (timing == m_timings.end() && !m_next)
            m_next = sweep;
        isKnown = isKnown && timing != m_timings.end() && timing->seconds;
        if (isKnown)
            seconds = seconds.value_or(0) + *timing->seconds;
    }
    if (m_next && (!earlier || !earlier->answers(*m_next) || !m_delay.isActive()))
        m_delay.start();
    if (m_next || (!isKnown && m_channel.isRunning()))
        return tr("estimating the time…");
    return seconds && isKnown ? describeDuration(*seconds) : QString();
}

std::optional<double> TrialTimer::secondsFor(SweepAnalysis sweep, bool mayTime) {
    if (mayTime)
        describe({sweep});
    const auto missing = sweep.missingHeads();
    sweep.heads = {missing.begin(), missing.end()};
    const auto timing =
        std::ranges::find_if(m_timings, [&sweep](const Timing& one) { return one.sweep.answers(sweep); });
    return timing == m_timings.end() ? std::nullopt : timing->seconds;
}

void TrialTimer::timeNext() {
    if (!m_next || m_channel.isRunning())
        return;
    const auto& sweep = m_timings.emplace_back(Timing{*std::exchange(m_next, std::nullopt)}).sweep;
    m_channel.start<TimeEstimate>(
        "Estimating the time",
        [&](auto listener) {
            return m_runner.session().submit(createTrialsTimer, sweep.subject.set,
                                             sweep.requestFor(sweep.missingHeads()), std::move(listener));
        },
        [this](TimeEstimate estimate) { m_timings.back().seconds = estimate.seconds; });
}

} // namespace headscope
