#include "app/gui/state/latencystore.h"

namespace headscope {

LatencyStore::LatencyStore(Workbench& workbench, const CurveStore& curves, const Refitter& refitter,
                           const GateStore& gates)
    : m_workbench(workbench), m_curves(curves), m_refitter(refitter), m_gates(gates),
      m_channel(workbench.addChannel()) {
    connect(&m_channel, &RequestChannel::runningChanged, this, &LatencyStore::changed);
    // Queued, since the workbench stops a run in the middle of opening another model.
    connect(&curves, &CurveStore::changed, this, &LatencyStore::takeTurns, Qt::QueuedConnection);
    connect(&refitter, &Refitter::refittingChanged, this, &LatencyStore::takeTurns, Qt::QueuedConnection);
    connect(&gates, &GateStore::changed, this, &LatencyStore::takeTurns, Qt::QueuedConnection);
    connect(&workbench, &Workbench::opened, this, [this] {
        m_speeds.clear();
        setWorkload({m_workload.batchSize, typicalLength(*m_workbench.info())});
    });
    connect(&workbench, &Workbench::saving, this, [this](Study& study) {
        // A study opens on the workload of its last timing.
        for (const bool isShown : {false, true})
            for (const auto& [timed, speed] : m_speeds)
                if ((timed.first == m_workload) == isShown)
                    study.results.speeds.push_back({timed.first.length, timed.second, speed});
    });
    connect(&workbench, &Workbench::restored, this, [this](const Study& study) {
        for (const auto& [length, off, speed] : study.results.speeds) {
            m_workload = {speed.batchSize, length};
            m_speeds[{m_workload, off}] = speed;
        }
        emit changed();
    });
}

void LatencyStore::setWorkload(Workload workload) {
    m_workload = workload;
    stop();
}

std::optional<Speed> LatencyStore::speedOf(const HeadMask& mask) const {
    const auto found = m_speeds.find({m_workload, mask.offHeads()});
    if (found == m_speeds.end())
        return std::nullopt;
    const auto original = m_speeds.find({m_workload, {}});
    return original == m_speeds.end() ? found->second : onScaleOf(original->second, found->second);
}

std::vector<HeadMask> LatencyStore::untimed() const {
    std::vector<HeadMask> masks;
    for (const auto* curve : m_curves.shown())
        for (const auto& point : curve->points)
            if (auto mask = point.mask().withOriginalWeights(); !speedOf(mask) && std::ranges::count(masks, mask) == 0)
                masks.push_back(std::move(mask));
    return masks;
}

void LatencyStore::measure() {
    if (untimed().empty())
        std::erase_if(m_speeds, [this](const auto& timed) { return timed.first.first == m_workload; });
    m_isWaiting = true;
    takeTurns();
    emit changed();
}

void LatencyStore::stop() {
    m_isWaiting = false;
    m_channel.cancel();
    emit changed();
}

void LatencyStore::takeTurns() {
    const bool isQuiet = !m_curves.running() && !m_refitter.refitting() && !m_gates.isRunning();
    if (!isQuiet && isMeasuring()) {
        m_isWaiting = true;
        m_channel.cancel();
    }
    if (!isQuiet || !std::exchange(m_isWaiting, false))
        return;
    const SpeedRequest request{untimed(), {m_workload.batchSize}, m_workload.length};
    if (request.masks.empty())
        return stop();
    m_channel.start<Speed>(
        "Measuring latency",
        [&](auto listener) {
            return m_workbench.session().measureSpeed(m_workbench.workspace(), request, std::move(listener));
        },
        [this, masks = request.masks](const Speed& speed) {
            m_speeds[{m_workload, masks.at(speed.index).offHeads()}] = speed;
            emit changed();
        });
}

} // namespace headscope
