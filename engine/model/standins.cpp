#include "engine/model/standins.h"

#include "engine/core/errors.h"
#include "engine/model/replacements.h"
#include "engine/model/transformer.h"

namespace headscope {

StandIns::StandIns(const TokenBatch& batch, LayerId first, const Pass& pass)
    : m_replacements(pass.variant.ablation().replacements.get()) {
    if (m_replacements)
        m_donorRows = m_replacements->rowsFor(batch.spans, first.kind);
    else if (pass.variant.ablation().kind == AblationKind::Patch)
        runCorruptedPrompts(batch, first, pass);
}

void StandIns::runCorruptedPrompts(const TokenBatch& batch, LayerId first, const Pass& pass) {
    if (batch.corruptedIds.empty() || batch.corruptedIds.size() != batch.ids.size())
        throw InputError("Patching takes each head's output from a corrupted prompt, and this input has none. Use a ",
                         "language model's prompt contrasts with a 'corrupted' column, or another kind of ablation.");
    int end = pass.variant.model().architecture.stackOf(first.kind).layers;
    while (end > first.index && !pass.variant.featureGates({first.kind, end - 1}).defined())
        --end;
    if (end == first.index)
        return;
    auto corrupted = batch;
    corrupted.ids = batch.corruptedIds;
    const auto original = pass.variant.original();
    Tape tape;
    StackOptions options;
    options.endLayer = end;
    options.onStream = [&](const Stream&) {
        for (const auto& branch : tape)
            if (branch.hasHeads() && pass.variant.featureGates(branch.attention->id).defined())
                m_patches[branch.attention->id] = branch.hidden;
        tape.clear();
    };
    encode(corrupted, {original, pass.cancellation, &tape}, options);
}

Tensor StandIns::of(LayerId layer, const Tensor& keptRows) const {
    const auto kept = [&keptRows](const Tensor& rows) {
        return rows.defined() && keptRows.defined() ? rows.index_select(0, keptRows) : rows;
    };
    if (m_replacements)
        return m_replacements->outputs(layer, kept(m_donorRows));
    const auto patch = m_patches.find(layer);
    return patch == m_patches.end() ? Tensor() : kept(patch->second);
}

} // namespace headscope
