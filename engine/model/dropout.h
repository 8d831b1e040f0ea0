#pragma once

#include "engine/model/tensor.h"
#include "engine/model/tokenbatch.h"

namespace headscope {

/// Dropout for one pass. A token's masks depend on its sentence's key, its position and the site alone, so batching,
/// resuming and splitting across ranks change nothing.
class Dropout {
public:
    /// A long run of zeros and of the survivors' scale. Each mask is a window onto it, which one gather reads on any
    /// device. Undefined for a rate of zero.
    static Tensor makeTable(double rate, std::uint64_t seed, at::Device device);

    Dropout(Tensor table, std::vector<std::uint64_t> sentenceKeys)
        : m_table(std::move(table)), m_sentenceKeys(std::move(sentenceKeys)) {}

    /// Before each stack.
    void enter(const TokenBatch& batch);
    /// x: [tokens, width]. Each call is another site.
    Tensor apply(const Tensor& x);

private:
    Tensor m_table;
    std::vector<std::uint64_t> m_sentenceKeys;
    std::vector<std::uint64_t> m_tokenKeys;
    std::uint64_t m_site = 0;
};

} // namespace headscope
