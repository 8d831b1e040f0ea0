#include "engine/analyses/attention/attentionrecorder.h"

#include "engine/core/errors.h"
#include "engine/io/freememory.h"
#include "engine/probe/tracedbatch.h"
#include "engine/task/workspace.h"
#include "engine/text/tokenwords.h"

#include <cmath>

namespace headscope {
namespace {

/// For each token that a second stack reads: the start token, then the source or the translation.
std::vector<bool> contentOfDecoderInputs(const InputEncoder& encoder, const EncodedExample& example,
                                         const ForcedBatch& batch) {
    const bool pools = batch.model.architecture.task->pools();
    const auto opening = pools ? 0 : encoder.targetOpening();
    std::vector<bool> isContent(batch.decoderInputs.ids.size());
    for (std::int64_t position = 1; position < std::ssize(isContent); ++position)
        isContent[position] = pools ? example.source.isContent[position - 1] : position > opening;
    return isContent;
}

} // namespace

void AttentionRecorder::requireRoom(const Workspace& workspace, const EncodedExample& example, int records) {
    const auto& info = workspace.info();
    const double source = example.source.size();
    const double target = info.task->decodes ? static_cast<double>(example.target.size()) : source;
    double weights = 0;
    // One layer's lie in memory twice, until they are shared out among its heads.
    double largestLayer = 0;
    for (const auto layer : info.layout.layers()) {
        const double own = static_cast<double>(info.layout.heads(layer).size()) *
                           (layer.kind == AttentionKind::Encoder ? source : target) *
                           (layer.kind == AttentionKind::Decoder ? target : source);
        weights += own;
        largestLayer = std::max(largestLayer, own);
    }
    double bytes = (weights * records + largestLayer) * sizeof(float);
    if (workspace.model()->device().is_cpu())
        bytes += workspace.budget()
                     .costOf(StepBudget::Work::Weights, example.source.ids.size(), example.target.size())
                     .bytes;
    if (bytes > static_cast<double>(freeMemory()))
        throw InputError("The attention of ", info.layout.heads().size(), " heads on ", source, " tokens needs about ",
                         std::llround(std::ceil(bytes / 1e6)),
                         " MB of memory, more than is free. Shorten the text (--max-length), or close other programs.");
}

AttentionRecorder::AttentionRecorder(const InputEncoder& encoder, const EncodedExample& example, const Variant& variant,
                                     const Cancellation& cancellation, Options options)
    : m_sibling(options.sibling) {
    const ForcedBatch batch(variant.model(), {itemOf(example)});
    watchBranches(batch.sources, batch.decoderInputs, {variant, cancellation}, [this](const BranchTrace& branch) {
        if (branch.hasHeads())
            m_layers.emplace_back(branch.attention->heads, AttentionWeights(branch.projected, branch.plan));
    });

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
    if (!batch.model.architecture.task->decodes)
        return;
    const auto& produced = example.target;
    std::vector<bool> isContent(produced.size());
    for (std::int64_t position = encoder.targetOpening(); position < std::ssize(produced); ++position)
        isContent[position] = !batch.model.generation.isEnd(produced[position]);
    m_record.outputTokens = (tokenizer.*spell)(produced, Side::Target);
    m_record.outputWords = wordsOfTokens(tokenizer, produced, isContent, Side::Target);
}

bool AttentionRecorder::step() {
    if (m_layers.empty())
        return true;
    const auto& [heads, layer] = m_layers.back();
    const auto weights = layer.all().front();
    std::int64_t index = 0;
    for (const auto head : heads)
        m_record.attention[head] = sharedWithSibling(
            head, {static_cast<int>(weights.size(1)), static_cast<int>(weights.size(2)), toFloats(weights[index++])});
    m_layers.pop_back();
    return m_layers.empty();
}

AttentionMap AttentionRecorder::sharedWithSibling(HeadId head, AttentionMap map) const {
    if (m_sibling && std::ranges::equal(m_sibling->attention.at(head).weights(), map.weights()))
        return m_sibling->attention.at(head);
    return map;
}

} // namespace headscope
