#include "engine/export/reloadcheck.h"

#include "engine/core/errors.h"
#include "engine/core/shuffle.h"
#include "engine/export/checkpointplan.h"
#include "engine/model/forcedbatch.h"
#include "engine/model/predictions.h"

#include <ATen/ops/cat.h>

namespace headscope {
namespace {

constexpr double logitTolerance = 1e-4;
/// In bf16, a sum that rounds the other way changes by a part in 256, and later layers carry that on.
constexpr double roundedLogitTolerance = 0.05;

TokenIds randomTokens(const StackDescription& stack, int count) {
    const auto tokens = shuffledIndices(stack.vocabularySize, count);
    return {tokens.begin(), tokens.begin() + std::min(count, stack.vocabularySize)};
}

/// Of random sentences, so that an export can be checked without any data.
Tensor probeLogits(const Variant& variant, const Cancellation& cancellation) {
    const Pass pass{variant, cancellation};
    const auto& architecture = variant.model().architecture;
    std::vector<Tensor> logits;
    for (const int length : {3, 11, 24}) {
        Encoding source{randomTokens(architecture.inputStack(), std::min(length, architecture.maxTokens))};
        if (architecture.output.poolsBy(Pooling::LastEndOfSentence))
            source.ids.back() = architecture.output.poolingToken;
        const ForcedBatch batch(variant.model(), {{&source, randomTokens(architecture.outputStack(), source.size())}});
        logits.push_back(logitsOf(variant.model(), batch.states(encode(batch.sources, pass), pass)));
    }
    return at::cat(logits);
}

} // namespace

ReloadCheck checkReloaded(const std::shared_ptr<const Model>& reloaded, const CheckpointPlan& plan,
                          const Cancellation& cancellation) {
    // In int8, zeroing a head changes how the other weights round, which would hide any fault.
    const auto masked = plan.variant().widened();
    const auto logits = probeLogits(Variant(widened(reloaded)), cancellation);
    const auto differenceFrom = [&logits](const Tensor& other) { return (logits - other).abs().max().item<double>(); };
    const auto wanted = probeLogits(masked, cancellation);
    ReloadCheck check{.fromMasked = differenceFrom(wanted), .precision = masked.model().precision};
    if (const auto rounded = plan.roundedVariant())
        check.fromRounded = differenceFrom(probeLogits(rounded->widened(), cancellation));

    // With heads cut out or restored, or means folded in, sums round differently, in proportion to the logits' size.
    const bool sumsDiffer = plan.shape().layout.removedHeads() != masked.model().architecture.removedHeads ||
                            plan.shape().widths != masked.model().architecture.widths() ||
                            !plan.shape().droppedLayers.empty() || masked.ablation().kind == AblationKind::Mean;
    const double size = std::max(1.0, wanted.abs().max().item<double>());
    const bool roundsOtherwise = masked.model().precision != Precision::Fp32 &&
                                 (sumsDiffer || masked.overrides() || reloaded->precision != masked.model().precision);
    const double tolerance = roundsOtherwise ? roundedLogitTolerance * size : logitTolerance * (sumsDiffer ? size : 1);
    if (const double difference = check.fromRounded.value_or(check.fromMasked);
        !std::isfinite(difference) || difference > tolerance)
        throw InputError("The export was discarded: its logits differ from the masked model's by ", difference,
                         ". If the files in ", masked.model().checkpoint.folder.string(),
                         " have changed, open the model again.");
    return check;
}

} // namespace headscope
