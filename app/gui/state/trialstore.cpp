#include "app/gui/state/trialstore.h"

#include "app/gui/state/paths.h"
#include "widgets/look.h"

namespace headscope {
namespace {

const Estimate* estimateOf(const std::vector<Estimate>& estimates, Metric metric) {
    const auto found = std::ranges::find(estimates, metric, &Estimate::metric);
    return found == estimates.end() ? nullptr : &*found;
}

} // namespace

TrialStore::TrialStore(Workbench& workbench, QObject* parent)
    : QObject(parent), m_workbench(workbench), m_running(workbench.addChannel()),
      m_timing(workbench.addChannel(Workbench::Work::Passing)) {
    // Trials that the engine remembers arrive by the hundred.
    m_changeDelay.setSingleShot(true);
    m_changeDelay.setInterval(60);
    connect(&m_changeDelay, &QTimer::timeout, this, &TrialStore::changed);
    // Timing takes seconds, which is too long to spend on every key press.
    m_timingDelay.setSingleShot(true);
    m_timingDelay.setInterval(300);
    connect(&m_timingDelay, &QTimer::timeout, this, &TrialStore::timeNext);

    connect(&m_running, &RequestChannel::runningChanged, this, &TrialStore::onRunEnded);
    connect(&m_timing, &RequestChannel::runningChanged, this, [this] {
        if (!m_timing.isRunning())
            m_changeDelay.start();
    });
    for (const auto signal : {&Workbench::opened, &Workbench::secondSetChanged, &Workbench::decodingChanged})
        connect(&workbench, signal, this, &TrialStore::followWorkbench);
    connect(&workbench, &Workbench::saving, this, [this](Study& study) {
        for (const auto& [plan, trials, asked] : m_records)
            study.results.sweeps.push_back({plan.workspace, plan.experiment, plan.metric, plan.sample, plan.base,
                                            plan.decoding, plan.sliceKey, trials, asked});
    });
    connect(&workbench, &Workbench::restored, this, [this](const Study& study) {
        m_records.clear();
        for (const auto& [set, experiment, metric, sample, base, decoding, sliceKey, trials, asked] :
             study.results.sweeps)
            m_records.push_back({{experiment, set, metric, sample, base, decoding, sliceKey}, trials, asked});
        followWorkbench();
    });
}

std::map<HeadId, const Evaluation*> TrialStore::trialsOf(const TrialPlan& plan) const {
    std::map<HeadId, const Evaluation*> trials;
    for (const auto& record : m_records) {
        if (!record.plan.hasSameConditions(plan) || (!plan.sliceKey.empty() && record.plan.sliceKey != plan.sliceKey))
            continue;
        for (const auto head : plan.heads)
            if (const auto found = record.trials.find(head);
                found != record.trials.end() && estimateOf(found->second.estimates, plan.metric))
                trials.emplace(head, &found->second);
    }
    return trials;
}

HeadEstimates TrialStore::estimates(const TrialPlan& plan, std::optional<int> slice) const {
    HeadEstimates estimates;
    for (const auto& [head, trial] : trialsOf(plan)) {
        if (slice && *slice >= std::ssize(trial->slices))
            continue;
        if (const auto* estimate = estimateOf(slice ? trial->slices[*slice].estimates : trial->estimates, plan.metric))
            estimates[head] = *estimate;
    }
    return estimates;
}

TrialPlan TrialStore::remainderOf(TrialPlan plan) const {
    const auto trials = trialsOf(plan);
    std::erase_if(plan.heads, [&trials](HeadId head) { return trials.contains(head); });
    return plan;
}

void TrialStore::start(const TrialPlan& plan) {
    if (isStarted(plan))
        return;
    m_queue.push_back(plan);
    if (m_queue.size() == 1)
        runFirst();
    emit changed();
}

void TrialStore::stop(const TrialPlan& plan) {
    if (!m_queue.empty() && m_queue.front() == plan) {
        // Ending a run that is not complete empties the queue.
        auto waiting = std::exchange(m_queue, {});
        waiting.pop_front();
        m_running.cancel();
        m_queue = std::move(waiting);
        runFirst();
    } else {
        m_queue.remove(plan);
    }
    emit changed();
}

bool TrialStore::isStarted(const TrialPlan& plan) const {
    return std::ranges::count(m_queue, plan) > 0;
}

void TrialStore::runFirst() {
    if (m_queue.empty())
        return;
    m_untimed.clear();
    if (m_timing.isRunning()) {
        m_timing.cancel();
        m_timings.pop_back();
    }
    const auto plan = remainderOf(m_queue.front());
    const auto request = plan.request();
    m_running.start<Trial>(
        request.name,
        [&](auto listener) { return m_workbench.session().runTrials(plan.workspace, request, std::move(listener)); },
        [this, plan](const Trial& trial) { keep(plan, plan.heads[trial.index], trial.evaluation); });
}

void TrialStore::keep(const TrialPlan& plan, HeadId head, const Evaluation& evaluation) {
    auto key = plan;
    key.heads.clear();
    const auto known = std::ranges::find(m_records, key, &Record::plan);
    auto& record = known == m_records.end() ? m_records.emplace_back(Record{std::move(key)}) : *known;
    record.trials[head] = evaluation;
    offerToWorkbench(plan, evaluation);
    if (!m_changeDelay.isActive())
        m_changeDelay.start();
}

void TrialStore::onRunEnded() {
    if (m_running.isRunning() || m_queue.empty())
        return;
    const auto plan = m_queue.front();
    m_queue.pop_front();
    if (remainderOf(plan).heads.empty()) {
        runFirst();
        emit finished(plan);
    } else {
        // Cancelled from the status bar, or failed.
        m_queue.clear();
    }
    emit changed();
}

QString TrialStore::describeTime(const std::vector<TrialPlan>& plans) {
    std::vector<TrialPlan> untimed;
    std::optional<double> seconds;
    bool isKnown = true;
    for (const auto& plan : plans) {
        if (isStarted(plan))
            return m_queue.front() == plan || plans.size() > 1 ? QString() : tr("waiting for its turn");
        auto remainder = remainderOf(plan);
        if (remainder.heads.empty())
            continue;
        if (const auto& info = infoOf(plan.workspace);
            plan.base.ablation().kind == AblationKind::Patch && !info.hasCorruptedPrompts()) {
            m_untimed.clear();
            return tr("%1 has no corrupted prompts").arg(fromPath(info.request.data.path.filename()));
        }
        // What is left of a plan can change with every trial of another.
        if (!m_queue.empty())
            return tr("after what is running");
        const auto timing = std::ranges::find(m_timings, remainder, &Timing::remainder);
        if (timing == m_timings.end())
            untimed.push_back(std::move(remainder));
        else if (timing->seconds)
            seconds = seconds.value_or(0) + *timing->seconds;
        else
            isKnown = false;
    }
    if (std::exchange(m_untimed, untimed) != untimed || (!untimed.empty() && !m_timingDelay.isActive()))
        m_timingDelay.start();
    if (!untimed.empty() || (!isKnown && m_timing.isRunning()))
        return tr("estimating the time…");
    return seconds && isKnown ? describeDuration(*seconds) : QString();
}

void TrialStore::timeNext() {
    if (m_untimed.empty() || m_timing.isRunning())
        return;
    const auto plan = m_untimed.front();
    m_untimed.clear();
    m_timings.push_back({plan});
    m_timing.start<TimeEstimate>(
        "Estimating the time",
        [&](auto listener) {
            return m_workbench.session().estimateTrials(plan.workspace, plan.request(), std::move(listener));
        },
        [this](TimeEstimate estimate) { m_timings.back().seconds = estimate.seconds; });
}

void TrialStore::setSample(int size) {
    if (std::exchange(m_sample, size) != size)
        emit sampleChanged();
}

/// The impact card shows a translator's outputs, so a trial that made none cannot answer a click.
void TrialStore::offerToWorkbench(const TrialPlan& plan, const Evaluation& evaluation) {
    if (plan.workspace == m_workbench.workspace() && plan.base.isEmpty() && plan.makesOutputs())
        m_workbench.remember(evaluation);
}

void TrialStore::followWorkbench() {
    const auto isClosed = [this](const TrialPlan& plan) { return !m_workbench.isOpen(plan.workspace); };
    if (std::ranges::any_of(m_queue, isClosed)) {
        const auto queue = std::exchange(m_queue, {});
        m_running.cancel();
        std::ranges::remove_copy_if(queue, std::back_inserter(m_queue), isClosed);
        runFirst();
    }
    m_timing.cancel();
    m_timings.remove_if([&](const Timing& timing) { return !timing.seconds || isClosed(timing.remainder); });
    m_untimed.clear();
    m_records.remove_if([&](const Record& record) { return isClosed(record.plan); });
    // The workbench forgets on a swap of sets or a change of beam.
    for (const auto& record : m_records)
        for (const auto& [head, evaluation] : record.trials)
            offerToWorkbench(record.plan, evaluation);
    m_changeDelay.start();
}

} // namespace headscope
