#include "engine/circuit/positionpatching.h"

#include "engine/circuit/headwise.h"

#include <ATen/ops/cat.h>

namespace headscope {
namespace {

void addRows(std::vector<std::int64_t>& rows, const AttentionSpan& span, std::int64_t first = 0) {
    for (auto position = first; position < span.queries; ++position)
        rows.push_back(span.firstQuery + position);
}

} // namespace

PositionPatcher::PositionPatcher(const TwinRuns& runs) : m_runs(runs) {
    // What stands in for a head that is off is found for whole sentences.
    if (!runs.batch.model.architecture.task->predictsNextToken ||
        std::ranges::any_of(runs.clean.tape, [](const BranchTrace& branch) { return branch.gates.defined(); }))
        return;
    for (const auto& branch : runs.clean.tape)
        if (branch.attention)
            m_keyValues.push_back(branch.hasHeads()
                                      ? at::cat({branch.projected.rotated(*branch.plan).key, branch.projected.value}, 1)
                                      : branch.hidden);
}

std::int64_t PositionPatcher::tokensFor(const Patch& patch) const {
    const auto& architecture = m_runs.batch.model.architecture;
    const auto& one = m_runs.batch.cases[patch.sentence];
    const auto [kind, layer] = patch.head.layer;
    const bool isInLastStack = !architecture.hasBothStacks() || kind != AttentionKind::Encoder;
    const bool isInLastLayer = isInLastStack && layer + 1 == architecture.outputStack().layers;
    // In a translator's last block, cross-attention too works on each position alone.
    if (isInLastLayer && std::ranges::count(patch.positions, one.position) == 0)
        return 0;
    const auto& source = *one.source;
    if (architecture.inputKind() == AttentionKind::Decoder &&
        patch.positions.back() < std::ranges::mismatch(source.ids, source.corruptedIds).in1 - source.ids.begin())
        return 0;
    return source.size() + std::ssize(one.written) - firstPositionOf(patch);
}

std::vector<float> PositionPatcher::run(std::span<const Patch> patches) const {
    const auto& model = m_runs.batch.model;
    const auto layer = patches.front().head.layer;
    const auto& clean = m_runs.clean.of(layer);
    const auto heads = std::ssize(clean.attention->heads);
    std::vector<Case> cases;
    std::vector<std::int64_t> sentences, rows, sourceRows, isPatched;
    for (const auto& patch : patches) {
        const auto start = std::ssize(rows) - firstPositionOf(patch);
        cases.push_back(m_runs.batch.cases[patch.sentence]);
        sentences.push_back(static_cast<std::int64_t>(patch.sentence));
        addRows(rows, m_runs.batch.queriesOf(layer.kind).spans[patch.sentence], firstPositionOf(patch));
        addRows(sourceRows, m_runs.batch.sources.spans[patch.sentence]);
        isPatched.resize(rows.size() * heads);
        for (const auto position : patch.positions)
            isPatched[(start + position) * heads + indexOf(patch.head, *clean.attention)] = 1;
    }
    const auto copied = [index = indexTensor(rows, model.device())](const Tensor& all) {
        return all.index_select(0, index);
    };
    const auto byHead = [&](const Tensor& hidden) { return copied(hidden).unflatten(1, {heads, -1}); };
    const auto hidden =
        byHead(m_runs.corrupted.of(layer).hidden)
            .where(indexTensor(isPatched, model.device()).to(at::kBool).view({-1, heads, 1}), byHead(clean.hidden))
            .flatten(1);
    const Edits edits{.hidden = [&](BranchTrace& branch) {
        if (branch.attention == clean.attention)
            branch.hidden = hidden;
    }};
    const Stream from{layer.index, copied(m_runs.clean.before(layer).states),
                      layer.kind == AttentionKind::Cross ? Tensor() : hidden};
    const CaseBatch batch(model, cases);
    const auto pass = m_runs.pass(&edits);
    const auto states =
        m_keyValues.empty()
            ? batch.atAnswers(batch.run(pass, layer.kind, from,
                                        m_runs.clean.encoded.index_select(0, indexTensor(sourceRows, model.device()))))
            : runTails(patches, from, pass);
    return finiteValues(batch.differences(states) -
                        m_runs.clean.differences.index_select(0, indexTensor(sentences, model.device())));
}

Tensor PositionPatcher::runTails(std::span<const Patch> patches, const Stream& from, const Pass& pass) const {
    const auto device = m_runs.batch.model.device();
    TokenBatch tails;
    std::vector<MemoryRows> places;
    std::vector<std::int64_t> wholeRows;
    for (const auto& patch : patches) {
        const auto& ids = m_runs.batch.cases[patch.sentence].source->ids;
        tails.add(std::span(ids).subspan(patch.positions.front()), patch.positions.front());
        places.push_back({.firstWritten = std::ssize(wholeRows)});
        addRows(wholeRows, m_runs.batch.sources.spans[patch.sentence]);
    }
    DecoderMemory memory{.written = std::vector<Tensor>(m_keyValues.size())};
    const auto index = indexTensor(wholeRows, device);
    for (auto layer = from.layer + 1; layer < std::ssize(m_keyValues); ++layer)
        memory.written[layer] = m_keyValues[layer].index_select(0, index);
    return decode(tails, memory, places, pass, {from}).index_select(0, indexTensor(tails.lastRows(), device));
}

} // namespace headscope
