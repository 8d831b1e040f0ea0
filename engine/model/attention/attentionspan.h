#pragma once

#include <algorithm>
#include <cstdint>

namespace headscope {

/// Some of a span's queries, and the keys that they can see, both counted from the span's first.
struct AttentionBlock {
    /// Its keys begin at a multiple of this, as vector instructions and fused kernels want.
    static constexpr std::int64_t alignment = 16;

    std::int64_t firstQuery = 0;
    std::int64_t queries = 0;
    std::int64_t firstKey = 0;
    std::int64_t keys = 0;
    /// The first query's, counted from the block's first key.
    std::int64_t position = 0;
};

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
    /// The length of the sentence, where the span has only a part of it.
    std::int64_t wholeLength = 0;

    /// Up to `most` queries from `first` on, which see no farther than `reach`.
    AttentionBlock block(std::int64_t first, std::int64_t most, bool isCausal, std::int64_t reach) const {
        constexpr auto alignment = AttentionBlock::alignment;
        const auto count = std::min(most, queries - first);
        const auto begin = std::max<std::int64_t>(0, position + first - reach) / alignment * alignment;
        const auto end = std::min(keys, position + first + count + (isCausal ? 0 : reach));
        return {first, count, begin, end - begin, position + first - begin};
    }
};

} // namespace headscope
