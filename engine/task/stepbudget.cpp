#include "engine/task/stepbudget.h"

#include "engine/core/errors.h"
#include "engine/core/freememory.h"

#include <algorithm>
#include <cmath>

namespace headscope {
namespace {

/// About a tenth of a second on two cores.
constexpr double interactiveOperations = 25e9;
constexpr double throughputOperations = 120e9;
constexpr double gpuSpeedUp = 32;
/// The forward pass, the backward pass, and LRP's pass through the positive weights.
constexpr double analysisPasses = 3;

} // namespace

Cost& Cost::operator+=(const Cost& other) {
    operations += other.operations;
    bytes += other.bytes;
    tokens += other.tokens;
    return *this;
}

StepBudget::StepBudget(Architecture architecture, Pace pace, bool isOnCpu)
    : m_architecture(std::move(architecture)), m_pace(pace), m_isOnCpu(isOnCpu),
      m_freeBytes(static_cast<double>(freeMemory())), m_searchRows(isOnCpu ? 128 : 512) {
    const double operations = pace == Pace::Interactive ? interactiveOperations : throughputOperations;
    m_limit = isOnCpu ? Cost{operations, m_freeBytes / 4, 4096} : Cost{operations * gpuSpeedUp, 4e9, 32768};
}

Cost StepBudget::costOf(Work work, std::size_t sourceTokens, std::size_t targetTokens) const {
    const double width = m_architecture.width;
    const auto source = static_cast<double>(sourceTokens);
    const auto target = m_architecture.task() == Task::Translation ? static_cast<double>(targetTokens) : 0;
    const bool keepsEveryLayer = work == Work::Analysis;
    Cost cost{.tokens = source + target};
    const auto addStack = [&](const StackDescription& stack, double tokens, double keys, double attentions) {
        const double inner = static_cast<double>(stack.heads) * stack.headSize;
        cost.operations += 2 * tokens * stack.layers *
                           (width * (4 * inner * attentions + 2.0 * stack.feedForwardSize) + 2 * inner * keys);
        const double weights = keepsEveryLayer || !m_isOnCpu ? 3.0 * stack.heads * keys : 0;
        const double floats = 6 * (width + inner) * attentions + 3.0 * stack.feedForwardSize + weights;
        cost.bytes += sizeof(float) * tokens * floats * (keepsEveryLayer ? stack.layers : 1);
    };
    addStack(m_architecture.encoder, source, source, 1);
    addStack(m_architecture.decoder, target, source + target, 2);
    cost.operations += 2 * target * width * m_architecture.decoder.vocabularySize;
    if (keepsEveryLayer) {
        cost.operations *= analysisPasses;
        cost.bytes += 2 * sizeof(float) * target * m_architecture.decoder.vocabularySize;
    }
    return cost;
}

void StepBudget::requireRoomFor(const Cost& cost) const {
    if (m_isOnCpu && cost.bytes > m_freeBytes)
        throw InputError("An example of ", cost.tokens, " tokens needs about ", std::ceil(cost.bytes / 1e6),
                         " MB of memory, more than is free. Shorten it, or close other programs.");
}

bool StepBudget::allows(const Cost& cost) const {
    return cost.operations <= m_limit.operations && cost.bytes <= m_limit.bytes && cost.tokens <= m_limit.tokens;
}

int StepBudget::searchSlots(int beam, std::int64_t bytesPerSlot) const {
    // Half, because a masked model and its baseline decode side by side.
    const double fitting = m_limit.bytes / 2 / static_cast<double>(std::max<std::int64_t>(bytesPerSlot, 1));
    return std::max(1,
                    static_cast<int>(std::min<double>(fitting, std::floor(m_searchRows / std::max(1.0, 1.0 * beam)))));
}

bool StepBudget::halve() {
    if (m_limit.tokens < 2)
        return false;
    m_limit = {m_limit.operations / 2, m_limit.bytes / 2, m_limit.tokens / 2};
    m_searchRows /= 2;
    return true;
}

} // namespace headscope
