#include "engine/export/exporter.h"

#include "engine/core/errors.h"
#include "engine/core/freememory.h"
#include "engine/core/shuffle.h"
#include "engine/export/checkpointwriter.h"
#include "engine/export/meanfolding.h"
#include "engine/io/stagedfolder.h"
#include "engine/model/forcedbatch.h"
#include "engine/model/predictions.h"

#include <ATen/ops/cat.h>

namespace headscope {
namespace {

constexpr double logitTolerance = 1e-4;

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
        if (architecture.output.pooling == Pooling::LastEndOfSentence)
            source.ids.back() = architecture.output.poolingToken;
        const ForcedBatch batch(variant.model(), {{&source, randomTokens(architecture.outputStack(), source.size())}});
        logits.push_back(logitsOf(variant.model(), batch.states(encode(batch.sources, pass), pass)));
    }
    return at::cat(logits);
}

} // namespace

ExportReport exportCompatible(const std::shared_ptr<const Model>& model, const ExportRequest& request,
                              const Cancellation& cancellation, const ProgressCallback& progress) {
    const Variant masked(model, request.mask);
    requireExportableAblation(masked);
    const auto needed = model->parameterCount * std::int64_t{sizeof(float)};
    if (const auto free = freeMemory(); model->device().is_cpu() && needed > free)
        throw InputError("An export is checked by loading it beside the open model. That needs ", needed / 1'000'000,
                         " MB more of memory, and ", free / 1'000'000, " MB is free. Close other programs.");
    StagedFolder folder(request.folder);
    const auto& staged = folder.stagingPath();
    writeCheckpoint(masked, staged, cancellation, progress);
    std::int64_t bytes = 0;
    for (const auto& file : fs::directory_iterator(staged))
        bytes += static_cast<std::int64_t>(file.file_size());

    const auto reloaded = loadModel({staged, staged}, model->device().str(), cancellation, [&](const Progress& step) {
        progress({"Reloading the export to check it", step.done, step.total});
    });
    const auto wanted = probeLogits(masked, cancellation);
    const auto difference = (probeLogits(Variant(reloaded), cancellation) - wanted).abs().max().item<double>();
    // With heads restored as zeros or means folded in, sums round differently, in proportion to the logits' size.
    const bool sumsDiffer = !model->architecture.removedHeads.empty() || masked.ablation().kind == AblationKind::Mean;
    if (difference > logitTolerance * (sumsDiffer ? std::max(1.0, wanted.abs().max().item<double>()) : 1))
        throw InputError("The export was discarded: its logits differ from the masked model's by ", difference,
                         ". If the files in ", model->checkpoint.folder.string(),
                         " have changed, open the model again.");
    cancellation.check();
    return {folder.commit(), reloaded->parameterCount, bytes, difference};
}

} // namespace headscope
