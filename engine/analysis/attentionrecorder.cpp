#include "engine/analysis/attentionrecorder.h"

#include "engine/analysis/tracedbatch.h"
#include "engine/core/errors.h"
#include "engine/core/freememory.h"
#include "engine/task/workspace.h"
#include "engine/text/tokenwords.h"

#include <cmath>

namespace headscope {
namespace {

/// For each token that a second stack reads: the start token, then the source or the translation.
std::vector<bool> contentOfDecoderInputs(const InputEncoder& encoder, const EncodedExample& example,
                                         const TracedBatch& batch) {
    const bool classifies = batch.model.architecture.task == Task::Classification;
    const auto opening = classifies ? 0 : encoder.targetOpening();
    std::vector<bool> isContent(batch.decoderInputs.ids.size());
    for (std::int64_t position = 1; position < std::ssize(isContent); ++position)
        isContent[position] = classifies ? example.source.isContent[position - 1] : position > opening;
    return isContent;
}

} // namespace

void AttentionRecorder::requireRoom(const Workspace& workspace, const EncodedExample& example, int records) {
    const auto& info = workspace.info();
    const double source = example.source.size();
    const double target = info.task == Task::Translation ? static_cast<double>(example.target.size()) : source;
    double weights = 0;
    for (const auto head : info.layout.heads())
        weights += (head.layer.kind == AttentionKind::Encoder ? source : target) *
                   (head.layer.kind == AttentionKind::Decoder ? target : source);
    double bytes = weights * records * sizeof(float);
    if (workspace.model()->device().is_cpu()) {
        // That estimate covers the tape and counts each weight twice, which leaves room for both records.
        const auto cost =
            workspace.budget().costOf(StepBudget::Work::Analysis, example.source.ids.size(), example.target.size());
        bytes = std::max(bytes, cost.bytes);
    }
    if (bytes > static_cast<double>(freeMemory()))
        throw InputError("The attention of ", info.layout.heads().size(), " heads on ", source, " tokens needs about ",
                         std::llround(std::ceil(bytes / 1e6)),
                         " MB of memory, more than is free. Shorten the text (--max-length), or close other programs.");
}

AttentionRecorder::AttentionRecorder(const InputEncoder& encoder, const EncodedExample& example, const Variant& variant,
                                     const Cancellation& cancellation, Options options)
    : m_sibling(options.sibling), m_variant(variant) {
    const TracedBatch batch({itemOf(example)}, {variant, cancellation});
    for (const auto& branch : batch.tape)
        if (branch.hasHeads())
            m_branches.push_back({.attention = branch.attention, .projected = branch.projected, .plan = branch.plan});

    const auto& tokenizer = encoder.tokenizer();
    const auto spell = options.wantsReadableTokens ? &Tokenizer::shownPieces : &Tokenizer::pieces;
    const auto& source = example.source;
    m_record.sourceTokens = (tokenizer.*spell)(source.ids, Side::Source);
    m_record.sourceWords = wordsOfTokens(tokenizer, source.ids, source.isContent, Side::Source);
    const auto& read = batch.queriesOf(AttentionKind::Decoder).ids;
    m_record.targetTokens = (tokenizer.*spell)(read, Side::Target);
    m_record.targetWords = wordsOfTokens(
        tokenizer, read,
        &read == &batch.sources.ids ? source.isContent : contentOfDecoderInputs(encoder, example, batch), Side::Target);
    if (batch.model.architecture.task != Task::Translation)
        return;
    const auto& produced = example.target;
    std::vector<bool> isContent(produced.size());
    for (std::int64_t position = encoder.targetOpening(); position < std::ssize(produced); ++position)
        isContent[position] = !batch.model.generation.isEnd(produced[position]);
    m_record.outputTokens = (tokenizer.*spell)(produced, Side::Target);
    m_record.outputWords = wordsOfTokens(tokenizer, produced, isContent, Side::Target);
}

bool AttentionRecorder::step() {
    if (m_branches.empty())
        return true;
    const auto& branch = m_branches.back();
    const auto weights = attentionWeights(branch.projected, *branch.plan).front();
    std::int64_t index = 0;
    for (const auto head : branch.attention->heads)
        m_record.attention[head] = sharedWithSibling(
            head, {static_cast<int>(weights.size(1)), static_cast<int>(weights.size(2)), toFloats(weights[index++])});
    m_branches.pop_back();
    return m_branches.empty();
}

AttentionMap AttentionRecorder::sharedWithSibling(HeadId head, AttentionMap map) const {
    if (m_sibling && std::ranges::equal(m_sibling->attention.at(head).weights(), map.weights()))
        return m_sibling->attention.at(head);
    return map;
}

} // namespace headscope
