#include "engine/task/run.h"

#include <chrono>

namespace headscope {

bool RunOptions::covers(const RunOptions& other) const {
    return decoding == other.decoding && (needsOutputs || !other.needsOutputs) && (needsLoss || !other.needsLoss) &&
           (needsComparison || !other.needsComparison);
}

void Run::advanceTowards(int wanted, Run& baseline, const Cancellation& cancellation) {
    const auto start = std::chrono::steady_clock::now();
    const int before = m_finished;
    m_wanted = wanted;
    step(baseline, cancellation);
    m_seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    if (m_finished > before)
        m_secondsByFinished[m_finished] = m_seconds;
}

void Run::adopt(const Run& other, int from, int to, int examples) {
    for (int offset = 0; offset < examples; ++offset)
        if (const auto* known = other.outcome(from + offset); known && !outcome(to + offset))
            record(to + offset, *known);
    suspend();
}

double Run::secondsFor(int examples) const {
    if (m_secondsByFinished.empty())
        return 0;
    if (const auto reached = m_secondsByFinished.lower_bound(examples); reached != m_secondsByFinished.end())
        return reached->second;
    // The first steps are small and slow, so the later half gives the rate.
    const auto& [last, seconds] = *m_secondsByFinished.rbegin();
    const auto& [middle, middleSeconds] = *m_secondsByFinished.lower_bound(last / 2);
    const double rate = 4 * middle <= 3 * last ? (seconds - middleSeconds) / (last - middle) : seconds / last;
    return seconds + rate * (examples - last);
}

void Run::record(int position, Outcome outcome) {
    m_outcomes[position] = std::make_unique<Outcome>(std::move(outcome));
    while (!isComplete() && m_outcomes[m_finished])
        ++m_finished;
}

} // namespace headscope
