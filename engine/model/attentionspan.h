#pragma once

#include <cstdint>

namespace headscope {

/// One sentence's share of packed queries and keys. Whole sentences, decoding steps and cross-attention differ only
/// in their spans.
struct AttentionSpan {
    std::int64_t firstQuery = 0;
    std::int64_t queries = 0;
    std::int64_t firstKey = 0;
    std::int64_t keys = 0;
    /// The first query's position in its sentence. Keys always start at position 0.
    std::int64_t position = 0;
    /// A hash of the example's source tokens, so that resampling draws the same for it in any batch.
    std::uint64_t sourceKey = 0;
    /// As in Encoding.
    int lane = 0;
};

} // namespace headscope
