#include "engine/model/standins.h"

#include "engine/core/errors.h"
#include "engine/model/replacements.h"
#include "engine/text/placefinder.h"

namespace headscope {

StandIns::StandIns(const TokenBatch& batch, LayerId first, const Pass& pass, const CorruptedHeads& store)
    : m_replacements(pass.variant.ablation().replacements.get()) {
    if (first.kind == pass.variant.model().architecture.inputKind())
        m_placedRows = rowsAt(pass.variant.places(), batch, pass.variant.model());
    if (m_replacements)
        m_donorRows = m_replacements->rowsFor(batch.spans, first.kind);
    else if (pass.variant.ablation().kind == AblationKind::Patch)
        runCorruptedPrompts(batch, first, pass, store);
}

void StandIns::runCorruptedPrompts(const TokenBatch& batch, LayerId first, const Pass& pass,
                                   const CorruptedHeads& store) {
    if (batch.corruptedIds.empty() || batch.corruptedIds.size() != batch.ids.size())
        throw InputError("Patching takes each head's output from a corrupted prompt, and this input has none. Use a ",
                         "language model's prompt contrasts with a 'corrupted' column, or another kind of ablation.");
    const int layers = pass.variant.model().architecture.stackOf(first.kind).layers;
    int end = first.index;
    for (auto layer = first; layer.index < layers; ++layer.index) {
        if (!pass.variant.featureGates(layer).defined())
            continue;
        m_patches[layer] = store.find ? store.find(layer.index) : Tensor();
        end = m_patches[layer].defined() ? end : layer.index + 1;
    }
    if (end == first.index)
        return;
    auto corrupted = batch;
    corrupted.ids = batch.corruptedIds;
    const auto original = pass.variant.original();
    Tape tape;
    StackOptions options;
    options.endLayer = end;
    options.onStream = [&](const Stream&) {
        for (const auto& branch : tape) {
            if (branch.hasHeads() && store.keep)
                store.keep(branch.attention->id.index, branch.hidden);
            if (branch.hasHeads() && m_patches.contains(branch.attention->id))
                m_patches[branch.attention->id] = branch.hidden;
        }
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

Tensor StandIns::gatesOf(const Attention& attention, const Variant& variant, const Tensor& keptRows) const {
    const auto usual = variant.featureGates(attention.id);
    Tensor byToken;
    for (std::int64_t index = 0; index < std::ssize(attention.heads) && !m_placedRows.empty(); ++index) {
        const auto placed = m_placedRows.find(attention.heads[index]);
        if (placed == m_placedRows.end())
            continue;
        const auto rows = keptRows.defined() ? placed->second.index_select(0, keptRows) : placed->second;
        if (!byToken.defined())
            byToken = usual.repeat({rows.size(0), 1});
        byToken.unflatten(1, {std::ssize(attention.heads), -1}).select(1, index).copy_(rows.logical_not());
    }
    return byToken.defined() ? byToken : usual;
}

std::map<HeadId, Tensor> rowsAt(const std::map<HeadId, PlaceSet>& places, const TokenBatch& batch, const Model& model) {
    std::map<Place, std::vector<bool>> marks;
    for (const auto& [head, own] : places)
        for (const auto& place : own)
            marks[place].resize(batch.ids.size());
    for (std::size_t sentence = 0; sentence < batch.spans.size() && !marks.empty(); ++sentence) {
        PlaceFinder finder(model.tokenizer.value(), batch.promptOf(sentence));
        for (const auto& span = batch.spans[sentence]; auto& [place, isThere] : marks)
            for (const auto position : finder.positionsOf(place))
                if (position < span.queries)
                    isThere[span.firstQuery + position] = true;
    }
    std::map<HeadId, Tensor> rows;
    for (const auto& [head, own] : places) {
        const bool sparesSome = std::ranges::any_of(own, &Place::isSpared);
        std::vector<std::int64_t> isOff(batch.ids.size());
        for (std::size_t row = 0; row < isOff.size(); ++row) {
            const auto has = [&](bool isSpared) {
                return std::ranges::any_of(
                    own, [&](const Place& place) { return place.isSpared == isSpared && marks.at(place)[row]; });
            };
            isOff[row] = has(false) || (sparesSome && !has(true)) ? 1 : 0;
        }
        rows[head] = indexTensor(isOff, model.device()).to(at::kBool).unsqueeze(1);
    }
    return rows;
}

} // namespace headscope
