#include "engine/train/training.h"

#include "engine/core/errors.h"

#include <algorithm>
#include <cmath>

namespace headscope {

void requireValid(const TrainingOptions& options) {
    if (options.steps > 0 && options.epochs > 0)
        throw InputError("Give either the steps or the epochs to train for.");
    if (std::min({options.steps, options.epochs, options.batchTokens, options.microBatchTokens, options.saveEvery}) < 0)
        throw InputError("Steps, epochs and tokens cannot be negative.");
    if (const double rate = options.learningRate.value_or(1); !std::isfinite(rate) || rate <= 0)
        throw InputError("The learning rate must be above zero.");
    for (const double share : {options.dropout.value_or(0), options.labelSmoothing.value_or(0)})
        if (std::isnan(share) || share < 0 || share >= 1)
            throw InputError("Dropout and label smoothing must be at least 0 and below 1.");
}

std::string_view precisionName(TrainingPrecision precision) {
    return precision == TrainingPrecision::Mixed ? "bf16" : "fp32";
}

HeadCounts keptCounts(const HeadLayout& layout, const HeadMask& mask) {
    HeadCounts counts;
    for (const auto layer : layout.layers())
        counts[layer.kind].push_back(static_cast<int>(
            std::ranges::count_if(layout.heads(layer), [&mask](HeadId head) { return !mask.isOff(head); })));
    return counts;
}

std::string spell(const HeadCounts& counts) {
    std::string text;
    for (const auto& [kind, byLayer] : counts)
        for (std::size_t layer = 0; layer < byLayer.size(); ++layer)
            text += concat(layer == 0 ? concat(text.empty() ? "" : " ", kindName(kind), '=') : ",", byLayer[layer]);
    return text;
}

ScratchRequest withPreset(ScratchRequest request, TrainingPreset preset) {
    const bool isBase = preset == TrainingPreset::Base;
    const auto fill = [isBase](int& value, int small, int base) { value = value > 0 ? value : isBase ? base : small; };
    auto& [width, feedForwardSize, layers, heads, vocabularySize, headCounts] = request.shape;
    fill(width, 256, 512);
    fill(feedForwardSize, 512, 2048);
    fill(layers, 3, 6);
    fill(heads, 8, 8);
    fill(vocabularySize, 4000, 32'000);
    fill(request.warmUpSteps, 400, 4000);
    auto& training = request.training;
    fill(training.batchTokens, 2048, 25'000);
    if (training.steps == 0 && training.epochs == 0)
        fill(isBase ? training.steps : training.epochs, 10, 100'000);
    training.dropout = training.dropout.value_or(0.1);
    training.learningRate = training.learningRate.value_or(isBase ? 7e-4 : 1.5e-3);
    return request;
}

} // namespace headscope
