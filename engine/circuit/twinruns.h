#pragma once

#include "engine/circuit/casebatch.h"

namespace headscope {

/// Some cases, recorded on their clean and on their corrupted prompts: what all patching starts from.
struct TwinRuns {
    /// The variant and the cancellation must outlive it. The model should be widened.
    TwinRuns(const Variant& variant, std::span<const Case> cases, const Cancellation& cancellation)
        : variant(variant), cancellation(cancellation), batch(variant.model(), cases), clean(batch, pass()),
          corrupted({variant.model(), cases, CaseBatch::Text::Corrupted}, pass()) {}

    Pass pass(const Edits* edits = nullptr) const {
        return {.variant = variant, .cancellation = cancellation, .edits = edits};
    }
    /// For each case, its logit difference with these final states less the clean one.
    Tensor effects(const Tensor& answerStates) const { return batch.differences(answerStates) - clean.differences; }
    /// The same for a pass that is clean up to that layer's block.
    Tensor effectsFrom(LayerId layer, const Edits& edits) const {
        return effects(batch.atAnswers(batch.run(pass(&edits), layer.kind, clean.before(layer), clean.encoded)));
    }

    const Variant& variant;
    const Cancellation& cancellation;
    CaseBatch batch;
    Recording clean;
    Recording corrupted;
};

} // namespace headscope
