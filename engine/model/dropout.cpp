#include "engine/model/dropout.h"

#include "engine/core/hashing.h"

#include <ATen/ops/tensor.h>

namespace headscope {

Tensor Dropout::makeTable(double rate, std::uint64_t seed, at::Device device) {
    if (rate == 0)
        return {};
    std::vector<float> table(1 << 18);
    auto key = scrambled(seed);
    for (auto& factor : table)
        factor = uniformOf(key++) < rate ? 0 : static_cast<float>(1 / (1 - rate));
    return at::tensor(table).to(device);
}

void Dropout::enter(const TokenBatch& batch) {
    m_tokenKeys.clear();
    for (std::size_t sentence = 0; sentence < batch.spans.size(); ++sentence)
        for (std::int64_t position = 0; position < batch.spans[sentence].queries; ++position)
            m_tokenKeys.push_back(scrambled(m_sentenceKeys.at(sentence) + position));
}

Tensor Dropout::apply(const Tensor& x) {
    if (!m_table.defined())
        return x;
    const auto windows = m_table.unfold(0, x.size(1), 1);
    std::vector<std::int64_t> starts(m_tokenKeys.size());
    std::ranges::transform(m_tokenKeys, starts.begin(), [site = ++m_site, count = windows.size(0)](std::uint64_t key) {
        return static_cast<std::int64_t>(scrambled(key + site) % count);
    });
    return x * windows.index_select(0, indexTensor(starts, x.device()));
}

} // namespace headscope
