#include "engine/train/trainingmemory.h"

#include "engine/core/errors.h"
#include "engine/io/freememory.h"
#include "engine/model/runtime/devices.h"
#include "engine/task/workspace.h"
#include "engine/train/objective.h"

namespace headscope {
namespace {

/// The weights, their gradients and two moments; what a pass joins and rounds; and a snapshot in two layouts.
constexpr double copiesOfEachWeight = 7.5;
/// Dropout's masks and the gradients come on top of what an analysis keeps.
constexpr double activationMargin = 1.5;
/// A click waits for one pass at most: about a third of a second on two cores.
constexpr double interactiveOperations = 50e9;
constexpr int mostTokensOnCpu = 2048;
constexpr int mostTokensOnGpu = 16'384;

bool fits(double bytes, at::Device device, int sharers) {
    // Each rank has a GPU of its own.
    return bytes * (device.is_cpu() ? sharers : 1) <= static_cast<double>(freeMemoryOn(device.str()));
}

std::int64_t weightCountIn(const Model& model, WeightScope scope) {
    if (scope == WeightScope::Whole || !model.architecture.hasBothStacks())
        return model.parameterCount;
    const auto& tokens = model.encoder.tokens;
    return weightCountOf(model.encoder) +
           (tokens.isSameAs(model.decoder.tokens) ? 0 : tokens.inputs() * tokens.outputs());
}

} // namespace

double bytesToTrain(std::int64_t weights) {
    return copiesOfEachWeight * sizeof(float) * static_cast<double>(weights);
}

void requireTrainingMemory(double bytes, at::Device device, int sharers, std::string_view advice) {
    if (fits(bytes, device, sharers))
        return;
    const auto megabytes = [](double amount) { return static_cast<std::int64_t>(std::ceil(amount / 1e6)); };
    if (!device.is_cpu())
        throw InputError("Training needs about ", megabytes(bytes), " MB more on ", device.str(),
                         ", which is not free. ", advice);
    throw InputError("Training needs about ", megabytes(bytes * sharers), " MB more of memory, and ",
                     megabytes(static_cast<double>(freeMemory())), " MB is free. ", advice);
}

int planTrainingMemory(const Workspace& data, const MemoryRequest& request) {
    const auto& model = *data.model();
    const auto device = model.device();
    const int sharers = data.ranks()->localCount();
    const auto trained = request.weights > 0 || !request.scope ? request.weights : weightCountIn(model, *request.scope);
    const double weightBytes =
        bytesToTrain(trained) + (request.isMixed ? 2.0 * static_cast<double>(model.parameterCount - trained) : 0);

    Cost all;
    double tokens = 0;
    double largestExample = 0;
    for (const auto& example : data.corpus()) {
        const auto cost = costOf(itemOf(example), StepBudget::Work::Analysis, data.budget());
        all += cost;
        tokens += static_cast<double>(std::max(example.source.ids.size(), example.target.size()));
        largestExample = std::max(largestExample, cost.bytes);
    }
    const auto bytesFor = [&](int passTokens) {
        return weightBytes + activationMargin * std::max(largestExample, all.bytes / tokens * passTokens);
    };
    int chosen = request.microBatchTokens;
    if (chosen == 0) {
        const bool isPaced = device.is_cpu() && data.budget().pace() == Pace::Interactive;
        chosen = device.is_cpu() ? mostTokensOnCpu : mostTokensOnGpu;
        while (chosen > 1 && (!fits(bytesFor(std::min(chosen, request.batchTokens)), device, sharers) ||
                              (isPaced && all.operations / tokens * chosen > interactiveOperations)))
            chosen /= 2;
    }
    chosen = std::min(chosen, request.batchTokens);
    requireTrainingMemory(bytesFor(chosen), device, sharers,
                          request.weights > 0                  ? "Close other programs, or do without distillation."
                          : fits(bytesFor(1), device, sharers) ? "Pass fewer tokens at once (--micro-batch-tokens)."
                          : request.scope ? "Train a smaller model, or only the gates (--mode frozen)."
                                          : "Shorten the examples (--max-length), or close other programs.");
    return chosen;
}

} // namespace headscope
