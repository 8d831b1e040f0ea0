#include "engine/task/streamcache.h"

namespace headscope {
namespace {

constexpr std::size_t recentVariants = 3;

std::int64_t bytesOf(const Tensor& states) {
    return static_cast<std::int64_t>(states.nbytes());
}

} // namespace

Tensor StreamCache::encode(int batchId, const TokenBatch& batch, const Pass& pass) {
    EncoderOptions options;
    for (int layer = pass.variant.model().architecture.inputStack().layers; layer > 0; --layer) {
        if (const auto found = m_streams.find({batchId, pass.variant.keyUpstreamOf(layer)}); found != m_streams.end()) {
            options.resumeFrom = {layer, found->second};
            break;
        }
    }
    options.onStream = [&](const Stream& stream) {
        ++m_layersComputed;
        store(batchId, pass.variant.keyUpstreamOf(stream.layer), stream.states);
    };
    return headscope::encode(batch, pass, options);
}

void StreamCache::store(int batchId, const std::string& key, const Tensor& states) {
    if (m_streams.emplace(std::pair(batchId, key), states).second)
        m_bytes += bytesOf(states);
    // Every run starts at the first batch, so the last ones go first. Evicting the oldest would never give a hit.
    while (m_bytes > m_budget && !m_streams.empty()) {
        const auto last = std::prev(m_streams.end());
        m_bytes -= bytesOf(last->second);
        m_streams.erase(last);
    }
}

void StreamCache::focusOn(const Variant& variant, const Variant& original) {
    m_recent.push_front(variant);
    if (m_recent.size() > recentVariants)
        m_recent.pop_back();
    std::set<std::string> wanted;
    for (int layer = 1; layer <= variant.model().architecture.inputStack().layers; ++layer) {
        wanted.insert(original.keyUpstreamOf(layer));
        for (const auto& recent : m_recent)
            wanted.insert(recent.keyUpstreamOf(layer));
    }
    std::erase_if(m_streams, [&](const auto& entry) {
        const bool isDropped = !wanted.contains(entry.first.second);
        m_bytes -= isDropped ? bytesOf(entry.second) : 0;
        return isDropped;
    });
}

void StreamCache::clear() {
    m_streams.clear();
    m_bytes = 0;
}

} // namespace headscope
