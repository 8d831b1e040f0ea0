#pragma once

#include "engine/model/attention/attentionspan.h"
#include "engine/text/tokenizer.h"

#include <span>

namespace headscope {

/// Sentences packed end to end, with no padding.
struct TokenBatch {
    TokenIds ids;
    TokenIds positions;
    TokenIds segments;
    /// As many as `ids` if every sentence has a corrupted prompt.
    TokenIds corruptedIds;
    /// Each sentence attending to itself.
    std::vector<AttentionSpan> spans;
    /// For each sentence, as in Encoding.
    std::vector<std::shared_ptr<const Prompt>> prompts;

    void add(std::span<const TokenId> tokens, std::int64_t firstPosition = 0);
    void add(const Encoding& encoding);
    /// What a decoder reads to predict `target`: the start token, then all of the target but its last token.
    void addShifted(TokenId start, std::span<const TokenId> target);

    Prompt promptOf(std::size_t sentence) const;
    std::vector<std::int64_t> firstRows() const;
    std::vector<std::int64_t> lastRows() const;
    std::vector<std::int64_t> sentenceOfEachRow() const;
};

} // namespace headscope
