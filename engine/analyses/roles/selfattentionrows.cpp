#include "engine/analyses/roles/selfattentionrows.h"

namespace headscope {
namespace {

/// 256 MB.
constexpr std::int64_t mostHeldWeights = 1 << 26;

} // namespace

void SelfAttentionRows::add(const BranchTrace& branch) {
    if (!branch.hasHeads() || branch.attention->id.kind == AttentionKind::Cross)
        return;
    auto& layer = m_layers.emplace_back(Layer{branch.attention->heads, {branch.projected, branch.plan}});
    for (const auto& span : layer.weights.spans())
        m_weightCount += std::ssize(layer.heads) * span.queries * span.keys;
}

std::vector<HeadWeights> SelfAttentionRows::headsOf(AttentionKind kind, std::size_t sentence) {
    std::vector<HeadWeights> heads;
    for (auto& layer : m_layers) {
        if (layer.sentences.empty() && m_weightCount <= mostHeldWeights)
            layer.sentences = layer.weights.all();
        for (std::int64_t index = 0; index < std::ssize(layer.heads); ++index)
            if (layer.heads[index].layer.kind == kind)
                heads.push_back({layer.heads[index], [this, &layer, sentence, index](int query) {
                                     return row(layer, sentence, index, query);
                                 }});
    }
    return heads;
}

std::span<const float> SelfAttentionRows::row(const Layer& layer, std::size_t sentence, std::int64_t head, int query) {
    const auto keys = layer.weights.spans()[sentence].keys;
    if (!layer.sentences.empty())
        return {layer.sentences[sentence].const_data_ptr<float>() + (head * keys + query) * keys,
                static_cast<std::size_t>(keys)};
    const auto first = query - query % AttentionWeights::blockQueries;
    if (const std::tuple place(&layer, sentence, head, first); place != m_blockPlace) {
        m_block = layer.weights.block(sentence, first, head).cpu();
        m_blockPlace = place;
    }
    return {m_block.const_data_ptr<float>() + (query - first) * keys, static_cast<std::size_t>(keys)};
}

} // namespace headscope
