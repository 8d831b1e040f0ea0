#include "engine/model/forcedbatch.h"

#include "engine/core/errors.h"
#include "engine/core/hashing.h"

#include <numeric>

namespace headscope {
namespace {

std::int64_t pooledPosition(const OutputDescription& output, const TokenIds& ids) {
    if (output.pooling == Pooling::First || output.pooling == Pooling::Mean)
        return 0;
    const bool wantsToken = output.pooling == Pooling::LastEndOfSentence;
    for (auto position = std::ssize(ids) - 1; position >= 0; --position)
        if ((ids[position] == output.poolingToken) == wantsToken)
            return position;
    if (wantsToken)
        throw InputError("This classifier reads the end-of-sentence token, which its tokenizer does not add. Use the ",
                         "tokenizer that was saved with the model.");
    return 0;
}

Encoding leadingPart(Encoding encoding, std::int64_t tokens) {
    for (auto* values : {&encoding.ids, &encoding.segments, &encoding.corruptedIds})
        values->resize(std::min(tokens, std::ssize(*values)));
    return encoding;
}

} // namespace

TokenBatch sourcesOf(const Model& model, const std::vector<Item>& items) {
    const bool isCausal = model.architecture.task->predictsNextToken;
    TokenBatch sources;
    // Whatever part or answer of an example is read, resampling is to draw the same for it.
    const auto addFor = [&sources](const Item& item, const Encoding& encoding) {
        sources.add(encoding);
        sources.spans.back().sourceKey = item.source->key.value_or(hashOf(item.source->ids));
        sources.spans.back().lane = item.source->lane;
    };
    for (const auto& item : items) {
        if (isCausal && item.isCut && !item.positions.empty())
            addFor(item, leadingPart(*item.source, item.positions.back() + 1));
        else
            sources.add(*item.source);
    }
    for (const auto& item : items)
        if (item.wrong && item.wrong->source)
            addFor(item, *item.wrong->source);
    return sources;
}

ForcedBatch::ForcedBatch(const Model& model, const std::vector<Item>& items)
    : model(model), sources(sourcesOf(model, items)), itemOfSentence(items.size()) {
    const auto& architecture = model.architecture;
    const bool classifies = architecture.task->classifies;
    std::iota(itemOfSentence.begin(), itemOfSentence.end(), 0);
    for (std::int64_t index = 0; index < std::ssize(items); ++index) {
        const auto& item = items[index];
        if (architecture.hasBothStacks())
            decoderInputs.addShifted(model.generation.start, classifies ? item.source->ids : item.target);
        const auto firstRow = lastStackTokens().spans[index].firstQuery;
        if (classifies) {
            targets.push_back(item.target.empty() ? 0 : item.target.front());
            rows.push_back(firstRow + pooledPosition(architecture.output, item.source->ids));
        } else {
            addTargets(item.target, item.positions, firstRow);
        }
        if (item.wrong)
            addWrongAnswer(*item.wrong, index);
        ends.push_back(std::ssize(targets));
    }
}

void ForcedBatch::addTargets(std::span<const TokenId> tokens, std::span<const std::int64_t> positions,
                             std::int64_t firstRow) {
    targets.insert(targets.end(), tokens.begin(), tokens.end());
    for (std::int64_t index = 0; index < std::ssize(tokens); ++index)
        rows.push_back(firstRow + (positions.empty() ? index : positions[index]));
}

void ForcedBatch::addWrongAnswer(const WrongAnswer& wrong, std::int64_t item) {
    const auto sentence = wrong.source ? std::ssize(itemOfSentence) : item;
    if (wrong.source)
        itemOfSentence.push_back(item);
    signs.resize(targets.size(), 1);
    addTargets(wrong.target, wrong.positions, sources.spans[sentence].firstQuery);
    signs.resize(targets.size(), -1);
}

Tensor ForcedBatch::finalStates(const Tensor& encoded, const Pass& pass, const StackOptions& options) const {
    return model.architecture.hasBothStacks() ? decodeWhole(decoderInputs, sources, encoded, pass, options) : encoded;
}

Tensor ForcedBatch::predictingStates(const Tensor& finalStates, const Pass& pass) const {
    if (poolsEarly(pass))
        return finalStates;
    if (model.architecture.output.pooling != Pooling::Mean)
        return finalStates.index_select(0, indexTensor(rows, model.device()));
    const auto sentenceOfRow = indexTensor(sources.sentenceOfEachRow(), model.device());
    const auto sums = finalStates.new_zeros({std::ssize(ends), finalStates.size(1)}, at::kFloat)
                          .index_add(0, sentenceOfRow, finalStates.to(at::kFloat));
    std::vector<std::int64_t> lengths(sources.spans.size());
    std::ranges::transform(sources.spans, lengths.begin(), &AttentionSpan::queries);
    return (sums / indexTensor(lengths, model.device()).unsqueeze(1)).to(finalStates.scalar_type());
}

} // namespace headscope
