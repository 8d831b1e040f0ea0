#include "engine/probe/tracedbatch.h"

#include "engine/probe/gradients.h"

#include <ATen/ops/arange.h>
#include <ranges>

namespace headscope {

void watchBranches(const TokenBatch& sources, const TokenBatch& targets, Pass pass, const BranchVisitor& see) {
    Tape tape;
    pass.tape = &tape;
    const StackOptions options{.onStream = [&](const Stream&) { std::ranges::for_each(std::exchange(tape, {}), see); }};
    const auto encoded = encode(sources, pass, options);
    requireFinite(targets.spans.empty() ? encoded : decodeWhole(targets, sources, encoded, pass, options));
}

TracedBatch::TracedBatch(const std::vector<Item>& items, Pass pass)
    : ForcedBatch(pass.variant.model(), items), m_pass(pass) {
    pass.tape = &tape;
    pass.tracksGradients = pass.tracksGradients && !pass.recomputesLayers;
    const auto optionsFor = [this](AttentionKind stack) {
        StackOptions options;
        if (m_pass.recomputesLayers)
            options.onStream = [this, stack](const Stream& stream) {
                tape.clear();
                m_streams[stack][stream.layer] = stream.states;
            };
        return options;
    };
    encoded = encode(sources, pass, optionsFor(model.architecture.inputKind()));
    m_inputBranches = tape.size();
    lastStates = finalStates(encoded, pass, optionsFor(AttentionKind::Decoder));
    if (!m_pass.tracksGradients)
        requireFinite(lastStates);
    else if (m_pass.recomputesLayers)
        lastStates = lastStates.detach().requires_grad_();
    predicting = predictingStates(lastStates, pass);
}

TracedBatch::Replay TracedBatch::replay(AttentionKind stack, int layer, const Tensor& source) const {
    Replay replay;
    auto pass = m_pass;
    pass.tape = &replay.tape;
    if (layer > 0)
        replay.input = m_streams.at(stack).at(layer).detach().requires_grad_(pass.tracksGradients);
    const StackOptions options{.resumeFrom = {layer, replay.input}, .endLayer = layer + 1};
    replay.output =
        stack == model.architecture.inputKind() ? encode(sources, pass, options) : finalStates(source, pass, options);
    return replay;
}

void TracedBatch::visitBackwards(AttentionKind stack, const BranchVisitor& see) const {
    const auto visit = [&see](std::span<const BranchTrace> branches) {
        std::ranges::for_each(std::views::reverse(branches), see);
    };
    if (!m_pass.recomputesLayers)
        return visit(stack == model.architecture.inputKind() ? std::span(tape).first(m_inputBranches)
                                                             : std::span(tape).subspan(m_inputBranches));
    for (int layer = model.architecture.stackOf(stack).layers - 1; layer >= 0; --layer)
        visit(replay(stack, layer, encoded).tape);
}

std::vector<GateGradients> TracedBatch::gateGradients(const Tensor& output, const Tensor& seed) const {
    if (m_pass.recomputesLayers)
        return recomputedGateGradients(output, seed);
    std::vector<GateGradients> layers;
    addGateGradients(tape, output, seed, {}, layers);
    return layers;
}

std::vector<GateGradients> TracedBatch::recomputedGateGradients(const Tensor& output, const Tensor& seed) const {
    const auto& architecture = model.architecture;
    std::vector<GateGradients> layers;
    // From the gradient at the stack's output. Returns that at `source`, which a second stack reads in every layer.
    const auto descend = [&](AttentionKind stack, Tensor gradient, const Tensor& source) {
        Tensor atSource;
        for (int layer = architecture.stackOf(stack).layers - 1; layer >= 0; --layer) {
            const auto replayed = replay(stack, layer, source);
            std::vector others{replayed.input, source};
            std::erase_if(others, [](const Tensor& tensor) { return !tensor.defined(); });
            others = addGateGradients(replayed.tape, replayed.output, gradient, std::move(others), layers);
            if (source.defined())
                atSource = atSource.defined() ? atSource + others.back() : others.back();
            if (replayed.input.defined())
                gradient = others.front();
        }
        return atSource;
    };
    auto gradient = gradientsOf(output, seed, {lastStates}).front();
    if (architecture.hasBothStacks())
        gradient = descend(AttentionKind::Decoder, gradient, encoded.detach().requires_grad_());
    descend(architecture.inputKind(), gradient, {});
    return layers;
}

std::vector<Tensor> TracedBatch::addGateGradients(const Tape& branches, const Tensor& output, const Tensor& seed,
                                                  std::vector<Tensor> others,
                                                  std::vector<GateGradients>& layers) const {
    const auto otherCount = others.size();
    for (const auto& branch : branches)
        if (branch.hasHeads())
            others.push_back(branch.hidden);
    if (others.empty())
        return {};
    auto gradients = gradientsOf(output, seed, others);
    auto next = otherCount;
    for (const auto& branch : branches) {
        if (!branch.hasHeads())
            continue;
        // A gate's gradient is the head's output times the gradient at that output.
        const auto heads = std::ssize(branch.attention->heads);
        // What stands in at the positions where it is off is no output of the head's.
        const auto live =
            branch.gates.defined() ? branch.hidden.detach() * (branch.gates != 0) : branch.hidden.detach();
        auto values = (live * gradients[next++]).unflatten(1, {heads, -1}).sum(2, false, at::kFloat);
        // Where only the pooled tokens ran, the others have no effect.
        if (const auto& tokens = queriesOf(branch.attention->id.kind); values.size(0) < std::ssize(tokens.ids))
            values = values.new_zeros({std::ssize(tokens.ids), heads})
                         .index_put_({indexTensor(tokens.firstRows(), model.device())}, values);
        layers.push_back({branch.attention, values});
    }
    gradients.resize(otherCount);
    return gradients;
}

Sentences TracedBatch::byItem(AttentionKind kind) const {
    auto items = queriesOf(kind).sentenceOfEachRow();
    for (auto& item : items)
        item = itemOfSentence[item];
    return {items, model.device()};
}

Sentences TracedBatch::byToken(AttentionKind kind) const {
    const auto& queries = queriesOf(kind);
    const auto idsOf = [&queries](const AttentionSpan& span) {
        return std::span(queries.ids).subspan(span.firstQuery, span.queries);
    };
    std::vector<std::int64_t> tokens;
    tokens.reserve(queries.ids.size());
    std::int64_t next = 0;
    for (std::int64_t sentence = 0; sentence < std::ssize(queries.spans); ++sentence) {
        const auto& first = queries.spans[itemOfSentence[sentence]];
        const auto own = idsOf(queries.spans[sentence]);
        const auto shared = itemOfSentence[sentence] == sentence || model.architecture.task->pools()
                                ? 0
                                : std::ranges::mismatch(own, idsOf(first)).in1 - own.begin();
        for (std::int64_t position = 0; position < std::ssize(own); ++position)
            tokens.push_back(position < shared ? first.firstQuery + position : next++);
    }
    return {tokens, model.device()};
}

Sentences::Sentences(const TokenBatch& batch, at::Device device)
    : m_count(std::ssize(batch.spans)), m_sentenceOfRow(indexTensor(batch.sentenceOfEachRow(), device)) {}

Sentences::Sentences(std::int64_t count, at::Device device)
    : m_count(count), m_sentenceOfRow(at::arange(count, at::TensorOptions(at::kLong).device(device))) {}

Sentences::Sentences(const std::vector<std::int64_t>& sentenceOfRow, at::Device device)
    : m_count(sentenceOfRow.empty() ? 0 : std::ranges::max(sentenceOfRow) + 1),
      m_sentenceOfRow(indexTensor(sentenceOfRow, device)) {}

Tensor Sentences::sum(const Tensor& rows) const {
    return rows.new_zeros({m_count, rows.size(1)}).index_add_(0, m_sentenceOfRow, rows);
}

} // namespace headscope
