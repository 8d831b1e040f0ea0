#include "engine/model/forcedbatch.h"

#include "engine/core/hashing.h"
#include "engine/model/pooling.h"
#include "engine/text/placefinder.h"

#include <numeric>

namespace headscope {
namespace {

Encoding leadingPart(Encoding encoding, std::int64_t tokens) {
    encoding.prompt = std::make_shared<const Prompt>(promptOf(encoding));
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
        if (item.isCut)
            sources.spans.back().wholeLength = item.source->size();
    };
    for (const auto& item : items) {
        if (isCausal && item.isCut && !item.positions.empty())
            addFor(item, leadingPart(*item.source, item.positions.back() + 1));
        else
            sources.add(*item.source);
    }
    for (const auto& item : items)
        for (const auto& other : item.others)
            if (other.source)
                addFor(item, *other.source);
    return sources;
}

ForcedBatch::ForcedBatch(const Model& model, const std::vector<Item>& items)
    : model(model), sources(sourcesOf(model, items)), itemOfSentence(items.size()) {
    const auto& architecture = model.architecture;
    std::iota(itemOfSentence.begin(), itemOfSentence.end(), 0);
    for (std::size_t sentence = 0; sentence < sources.spans.size(); ++sentence) {
        const auto ids =
            std::span(sources.ids).subspan(sources.spans[sentence].firstQuery, sources.spans[sentence].queries);
        if (architecture.hasBothStacks())
            decoderInputs.addShifted(model.generation.start, architecture.task->pools() ? ids : items[sentence].target);
        if (architecture.task->pools())
            m_pooledRows.push_back(lastStackTokens().spans[sentence].firstQuery +
                                   pooledPosition(architecture.output, ids));
    }
    for (std::int64_t index = 0; index < std::ssize(items); ++index) {
        const auto& item = items[index];
        addTargets(index, item.target, item.positions);
        if (item.wrong())
            signs.resize(targets.size(), 1);
        for (const auto& other : item.others) {
            addTargets(other.source ? std::ssize(itemOfSentence) : index, other.target, other.positions);
            if (other.source)
                itemOfSentence.push_back(index);
        }
        if (item.wrong())
            signs.resize(targets.size(), -1);
        ends.push_back(std::ssize(targets));
    }
}

void ForcedBatch::addTargets(std::int64_t sentence, std::span<const TokenId> tokens,
                             std::span<const std::int64_t> positions) {
    if (model.architecture.task->pools()) {
        targets.push_back(tokens.empty() ? 0 : tokens.front());
        rows.push_back(m_pooledRows[sentence]);
        m_sentenceOfTarget.push_back(sentence);
        return;
    }
    targets.insert(targets.end(), tokens.begin(), tokens.end());
    for (std::int64_t index = 0; index < std::ssize(tokens); ++index)
        rows.push_back(lastStackTokens().spans[sentence].firstQuery + (positions.empty() ? index : positions[index]));
}

Tensor ForcedBatch::finalStates(const Tensor& encoded, const Pass& pass, const StackOptions& options) const {
    return model.architecture.hasBothStacks() ? decodeWhole(decoderInputs, sources, encoded, pass, options) : encoded;
}

Tensor ForcedBatch::predictingStates(const Tensor& finalStates, const Pass& pass) const {
    if (!model.architecture.task->pools())
        return finalStates.index_select(0, indexTensor(rows, model.device()));
    const auto pooled =
        poolsEarly(pass) ? finalStates : pool(model.architecture.output, finalStates, lastStackTokens(), m_pooledRows);
    return targets.size() == ends.size() ? pooled
                                         : pooled.index_select(0, indexTensor(m_sentenceOfTarget, model.device()));
}

} // namespace headscope
