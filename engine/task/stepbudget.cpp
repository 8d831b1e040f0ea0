#include "engine/task/stepbudget.h"

#include "engine/core/errors.h"
#include "engine/model/logitchunks.h"
#include "engine/model/runtime/devices.h"

#include <algorithm>
#include <cmath>

namespace headscope {
namespace {

/// About a tenth of a second on two cores.
constexpr double interactiveOperations = 25e9;
constexpr double throughputOperations = 120e9;
constexpr double gpuSpeedUp = 48;
constexpr double tensorCoreSpeedUp = 8;
/// Masks that run side by side start at the first layer, which doubles the work of each.
constexpr int fewestLanes = 4;
/// They finish together, so more would keep the first result waiting.
constexpr int mostLanes = 32;
/// The forward pass, the backward pass, and LRP's pass through the positive weights.
constexpr double analysisPasses = 3;
/// Logits and log-probabilities, of the masked and the dense model.
constexpr double logitCopies = 4;
/// Scores, their mask and their softmax, for the most queries that a part has.
constexpr double workingWeights = 3 * 512;
/// What a backward pass keeps of plain attention's scores.
constexpr double plainCopies = 5;
/// On the CPU a tape may be this large, or as large as the weights. Other programs want the rest.
constexpr double modestTapeBytes = 1.5 * (1 << 30);

} // namespace

Cost& Cost::operator+=(const Cost& other) {
    operations += other.operations;
    bytes += other.bytes;
    tokens += other.tokens;
    return *this;
}

StepBudget::StepBudget(const Model& model, Pace pace)
    : m_architecture(model.architecture), m_pace(pace), m_device(model.device().str()),
      m_streamBytes(static_cast<double>(at::elementSize(model.streamType))),
      m_freeBytes(static_cast<double>(freeMemoryOn(m_device))), m_mostTapeBytes(m_freeBytes / 2),
      m_searchRows(isOnCpu() ? 128 : 2048) {
    m_limit = {pace == Pace::Interactive ? interactiveOperations : throughputOperations, m_freeBytes / 4, 4096};
    if (isOnCpu()) {
        const double weightBytes = sizeof(float) * static_cast<double>(model.parameterCount);
        m_mostTapeBytes = std::min(m_mostTapeBytes, std::max(modestTapeBytes, weightBytes));
        return;
    }
    m_limit.operations *= gpuSpeedUp * (model.precision == Precision::Fp32 ? 1 : tensorCoreSpeedUp);
    m_limit.tokens = 65'536;
}

StepBudget StepBudget::widened() const {
    auto wide = *this;
    wide.m_streamBytes = sizeof(float);
    return wide;
}

Cost StepBudget::costOf(Work work, std::size_t sourceTokens, std::size_t targetTokens) const {
    const double width = m_architecture.width;
    const auto source = static_cast<double>(sourceTokens);
    const bool pools = m_architecture.task->pools();
    // Where there is no reference yet, a translation is taken to be as long as its source.
    const auto predictions = pools ? 1 : static_cast<double>(targetTokens > 0 ? targetTokens : sourceTokens);
    const double target = !m_architecture.hasBothStacks() ? 0 : pools ? source : predictions;
    Cost cost{.tokens = source + target};
    const auto addStack = [&](const StackDescription& stack, double tokens, double keys, double attentions) {
        const double inner = static_cast<double>(stack.heads) * stack.headSize;
        cost.operations += 2 * tokens * stack.layers *
                           (width * (4 * inner * attentions + 2.0 * stack.feedForwardSize) + 2 * inner * keys);
        const double atWork = 6 * (width + inner) * attentions + 3.0 * stack.feedForwardSize;
        const double kept = work == Work::Analysis        ? atWork
                            : work == Work::Weights       ? 3 * inner * attentions
                            : work == Work::Recomputation ? width
                                                          : 0;
        cost.bytes += m_streamBytes * tokens * (atWork * (work == Work::Recomputation ? 2 : 1) + kept * stack.layers);
        if (m_architecture.needsPlainAttention() && (work == Work::Analysis || work == Work::Recomputation))
            cost.bytes +=
                plainCopies * sizeof(float) * tokens * keys * stack.heads * (work == Work::Analysis ? stack.layers : 1);
        if (work == Work::Weights || m_architecture.needsPlainAttention())
            cost.bytes += sizeof(float) * keys * stack.heads * std::min(3 * tokens, workingWeights);
    };
    addStack(m_architecture.inputStack(), source, source, 1);
    addStack(m_architecture.decoder, target, source + target, 2);
    const double outputs = m_architecture.outputCount();
    cost.operations += 2 * predictions * width * outputs;
    const auto chunk = static_cast<double>(logitsPerChunk(m_architecture.outputCount(), isOnCpu()));
    cost.bytes += logitCopies * sizeof(float) * std::min(predictions * outputs, chunk);
    if (work != Work::Inference)
        cost.operations *= analysisPasses;
    return cost;
}

void StepBudget::requireRoomFor(const Cost& cost) const {
    if (cost.bytes > m_freeBytes)
        throw InputError("An example of ", cost.tokens, " tokens needs about ", std::ceil(cost.bytes / 1e6),
                         " MB of memory, more than is free", isOnCpu() ? "" : " on " + m_device,
                         ". Shorten it (--max-length), or close other programs.");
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

int StepBudget::decodedTokensPerStep() const {
    return static_cast<int>(
        std::min(m_limit.operations / costOf(Work::Inference, 1, 1).operations, m_limit.tokens / 8));
}

int StepBudget::lanesFor(const Cost& set, int examples, int beam) const {
    double fitting =
        std::min({m_limit.operations / set.operations, m_limit.bytes / set.bytes, m_limit.tokens / set.tokens});
    // Decoding goes a token a step, so what fills a GPU is the number of sentences.
    if (beam > 0)
        fitting = static_cast<double>(m_searchRows) / examples / beam;
    return isOnCpu() || fitting < fewestLanes ? 1 : static_cast<int>(std::min<double>(fitting, mostLanes));
}

bool StepBudget::halve() {
    if (m_limit.tokens < 2)
        return false;
    m_limit = {m_limit.operations / 2, m_limit.bytes / 2, m_limit.tokens / 2};
    m_mostTapeBytes /= 2;
    m_searchRows /= 2;
    return true;
}

} // namespace headscope
