#include "engine/task/streamcache.h"

#include "engine/core/hashing.h"

namespace headscope {
namespace {

constexpr std::size_t recentVariants = 3;

std::int64_t bytesOf(const Tensor& states) {
    return static_cast<std::int64_t>(states.nbytes());
}

} // namespace

StackOptions StreamCache::resume(Key batch, AttentionKind kind, const Variant& variant) {
    const auto keyAt = [batch = std::move(batch), kind, &variant](int layer, bool isHeads = false) {
        return Key{isHeads, batch.batchId, variant.keyUpstreamOf({kind, layer}), batch.targets};
    };
    int first = variant.model().architecture.stackOf(kind).layers;
    while (first > 0 && !m_streams.contains(keyAt(first)))
        --first;
    StackOptions options{{first, find(keyAt(first)), find(keyAt(first, true))}};
    options.onHeads = [this, keyAt](int layer, const Tensor& heads) { store(keyAt(layer, true), heads); };
    const bool isInputStack = kind == variant.model().architecture.inputKind();
    options.onStream = [this, keyAt, isInputStack](const Stream& stream) {
        m_layersComputed += isInputStack ? 1 : 0;
        store(keyAt(stream.layer), stream.states);
    };
    return options;
}

Tensor StreamCache::encode(int batchId, const TokenBatch& batch, const Pass& pass) {
    const auto kind = pass.variant.model().architecture.inputKind();
    auto options = resume({.batchId = batchId}, kind, pass.variant);
    const auto corruptedAt = [&](int layer) {
        return Key{true, batchId, pass.variant.original().keyUpstreamOf({kind, layer}), hashOf(batch.corruptedIds)};
    };
    options.corruptedHeads = {[&](int layer) { return find(corruptedAt(layer)); },
                              [&](int layer, const Tensor& heads) { store(corruptedAt(layer), heads); }};
    return headscope::encode(batch, pass, options);
}

Tensor StreamCache::states(int batchId, const ForcedBatch& batch, const Tensor& encoded, const Pass& pass) {
    if (!batch.model.architecture.hasBothStacks())
        return batch.states(encoded, pass);
    const auto options =
        resume({.batchId = batchId, .targets = hashOf(batch.decoderInputs.ids)}, AttentionKind::Decoder, pass.variant);
    return batch.predictingStates(decodeWhole(batch.decoderInputs, batch.sources, encoded, pass, options), pass);
}

Tensor StreamCache::find(const Key& key) const {
    const auto found = m_streams.find(key);
    return found == m_streams.end() ? Tensor() : found->second;
}

void StreamCache::store(const Key& key, const Tensor& states) {
    if (m_storedUpstreams && !m_storedUpstreams->contains(key.upstream))
        return;
    if (m_streams.emplace(key, states).second)
        m_bytes += bytesOf(states);
    // Every run starts at the first batch, so the last ones go first. Evicting the oldest would never give a hit.
    while (m_bytes > m_budget && !m_streams.empty()) {
        const auto last = std::prev(m_streams.end());
        m_bytes -= bytesOf(last->second);
        m_streams.erase(last);
    }
}

void StreamCache::focusOn(const Variant& variant, const Variant& original) {
    m_storedUpstreams.reset();
    std::erase_if(m_recent, [key = variant.key()](const Variant& recent) { return recent.key() == key; });
    if (!variant.isOriginal())
        m_recent.push_front(variant);
    if (m_recent.size() > recentVariants)
        m_recent.pop_back();
    std::set<std::string> wanted;
    for (const auto kind : {AttentionKind::Encoder, AttentionKind::Decoder}) {
        for (int layer = 0; layer <= variant.model().architecture.stackOf(kind).layers; ++layer) {
            wanted.insert(original.keyUpstreamOf({kind, layer}));
            for (const auto& recent : m_recent)
                wanted.insert(recent.keyUpstreamOf({kind, layer}));
        }
    }
    std::erase_if(m_streams, [&](const auto& entry) {
        const bool isDropped = !wanted.contains(entry.first.upstream);
        m_bytes -= isDropped ? bytesOf(entry.second) : 0;
        return isDropped;
    });
}

void StreamCache::focusOnPair(const Variant& variant, const Variant& original) {
    focusOn(variant, original);
    m_storedUpstreams.emplace();
    for (const auto kind : {AttentionKind::Encoder, AttentionKind::Decoder}) {
        LayerId layer{kind, variant.model().architecture.stackOf(kind).layers};
        m_storedUpstreams->insert({variant.keyUpstreamOf(layer), original.keyUpstreamOf(layer)});
        while (layer.index >= 0 && variant.keyUpstreamOf(layer) != original.keyUpstreamOf(layer))
            --layer.index;
        m_storedUpstreams->insert(original.keyUpstreamOf(layer));
    }
}

void StreamCache::clear() {
    m_streams.clear();
    m_bytes = 0;
}

} // namespace headscope
