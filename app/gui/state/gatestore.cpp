#include "app/gui/state/gatestore.h"

#include "app/gui/state/paths.h"

namespace headscope {

GateStore::GateStore(Workbench& workbench, const CalibrationChoice& calibration, CurveStore& curves)
    : m_workbench(workbench), m_calibration(calibration), m_curves(curves), m_channel(workbench.addChannel()),
      m_reloading(workbench.addChannel()) {
    m_gathering.setSingleShot(true);
    m_gathering.setInterval(200);
    connect(&m_gathering, &QTimer::timeout, this, &GateStore::changed);
    connect(&m_channel, &RequestChannel::runningChanged, this, &GateStore::onRunEnded);
    connect(&calibration, &CalibrationChoice::changed, this, &GateStore::dropClosedSets);
    connect(&curves, &CurveStore::levelNeeded, this, &GateStore::reload);
    for (const auto outdating : {&Workbench::maskChanged, &Workbench::secondSetChanged})
        connect(&workbench, outdating, &m_reloading, &RequestChannel::cancel);
    connect(&workbench, &Workbench::saving, this, [this](Study& study) {
        if (m_plan)
            study.results.gates = {*m_plan, m_runs};
    });
    connect(&workbench, &Workbench::restored, this, [this](const Study& study) {
        const auto& saved = study.results.gates;
        m_plan = saved ? std::optional(saved->plan) : std::nullopt;
        m_runs = saved ? saved->runs : std::vector<GateRun>();
        std::erase_if(m_runs, [](const GateRun& run) { return run.latest.history.steps == 0; });
        emit changed();
    });
}

bool GateStore::continues(const GatePlan& plan) const {
    const auto fieldsOf = [](const GatesRequest& request) {
        const auto& training = request.training;
        return std::tie(training.folder, training.metrics, training.decoding, training.steps, training.batchTokens,
                        training.precision, request.relativeRate, request.mode, request.kinds, request.locked,
                        request.conllu);
    };
    return m_plan && fieldsOf(m_plan->request) == fieldsOf(plan.request) && m_plan->curve.data() == plan.curve.data();
}

void GateStore::start(GatePlan plan) {
    stop();
    m_reloading.cancel();
    if (!continues(plan))
        m_runs.clear();
    m_queue.assign(plan.targets.begin(), plan.targets.end());
    const bool hasControl = std::ranges::any_of(plan.targets, &GateTarget::isControl);
    // The control is read again for its weights, which takes no training.
    m_queue.remove_if([&](const GateTarget& target) {
        const auto* level = find(target) ? find(target)->result() : nullptr;
        return level && !target.isControl() && (!hasControl || !level->againstControl.empty());
    });
    m_plan = std::move(plan);
    runNext();
    emit changed();
}

const GateRun* GateStore::find(const GateTarget& target) const {
    const auto found = std::ranges::find(m_runs, target, &GateRun::target);
    return found == m_runs.end() ? nullptr : &*found;
}

void GateStore::runNext() {
    if (m_queue.empty())
        return m_control.reset();
    auto request = m_plan->request;
    request.target = m_queue.front();
    request.control = m_control;
    m_queue.pop_front();
    request.laterTargets.assign(m_queue.begin(), m_queue.end());
    const auto known = std::ranges::find(m_runs, request.target, &GateRun::target);
    if (known == m_runs.end())
        m_runs.push_back({request.target});
    else
        std::rotate(known, known + 1, m_runs.end());
    m_clock.invalidate();
    m_channel.start<GatesUpdate>(
        "Training",
        [&](auto listener) {
            return m_workbench.session().trainGates(m_plan->curve.calibration, request, std::move(listener));
        },
        [this](GatesUpdate update) { take(std::move(update)); });
}

void GateStore::take(GatesUpdate update) {
    auto& run = m_runs.back();
    if (auto& level = update.result) {
        m_curves.addLevel(m_plan->curve, m_plan->request, update);
        if (level->target.isControl())
            m_control = level->mask();
        level->evaluation.mask = level->mask().withOriginalWeights();
    } else if (!m_clock.isValid() && update.history.step > run.latest.history.step &&
               run.latest.history.step + 1 == update.history.step) {
        m_clock.start();
        m_firstTimedStep = update.history.step;
    }
    // It would keep its caches alive.
    update.split.reportingSet.reset();
    if (update.result || !run.result())
        run.latest = std::move(update);
    if (!m_gathering.isActive())
        m_gathering.start();
}

void GateStore::onRunEnded() {
    if (m_channel.isRunning())
        return;
    if (!m_channel.hasFinished())
        m_queue.clear();
    std::erase_if(m_runs, [](const GateRun& run) { return run.latest.history.steps == 0; });
    runNext();
    emit changed();
}

std::optional<double> GateStore::secondsLeft() const {
    constexpr int fewestTimedSteps = 3;
    if (!isRunning() || !m_clock.isValid())
        return std::nullopt;
    const auto& history = m_runs.back().latest.history;
    const int timed = history.step - m_firstTimedStep;
    if (timed < fewestTimedSteps)
        return std::nullopt;
    const auto left = history.steps * (1 + std::ssize(m_queue)) - history.step;
    return static_cast<double>(m_clock.elapsed() * left) / 1000 / timed;
}

bool GateStore::isApplied(const GateRun& run) const {
    const auto place = m_curves.placeOf(m_plan->request.training.folder, run.target);
    return place && m_curves.isApplied(m_curves.curve(place->curve), m_curves.point(*place));
}

void GateStore::apply(const GateRun& run) {
    if (const auto place = m_curves.placeOf(m_plan->request.training.folder, run.target))
        return m_curves.apply(*place);
    auto request = m_plan->request;
    request.target = run.target;
    reload(m_plan->curve, request);
}

void GateStore::reload(const PruningPlan& plan, const GatesRequest& request) {
    if (isRunning() && m_plan->request.training.folder == request.training.folder) {
        emit m_workbench.noted(tr("This level's weights are in the folder in which another is training. Apply it once "
                                  "that has ended, or stop it."));
        return;
    }
    if (std::error_code unreadable; !std::filesystem::exists(request.stateFile(), unreadable)) {
        emit m_workbench.noted(
            tr("This level's weights were let go to save memory, and %1 is gone.").arg(fromPath(request.stateFile())));
        return;
    }
    m_reloading.start<GatesUpdate>(
        "Reading the trained weights",
        [&](auto listener) { return m_workbench.session().trainGates(plan.calibration, request, std::move(listener)); },
        [this, plan, request](const GatesUpdate& update) {
            if (update.result)
                m_curves.apply(m_curves.addLevel(plan, request, update));
        });
}

void GateStore::dropClosedSets() {
    if (!m_plan || m_calibration.isOpen(m_plan->curve.data()))
        return;
    stop();
    m_runs.clear();
    m_plan.reset();
    emit changed();
}

} // namespace headscope
