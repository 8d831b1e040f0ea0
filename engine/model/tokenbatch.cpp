#include "engine/model/tokenbatch.h"

#include "engine/core/hashing.h"

#include <algorithm>

namespace headscope {

void TokenBatch::add(std::span<const TokenId> tokens, std::int64_t firstPosition) {
    spans.push_back({std::ssize(ids), std::ssize(tokens), std::ssize(ids), std::ssize(tokens), firstPosition});
    for (const auto token : tokens) {
        ids.push_back(token);
        positions.push_back(firstPosition++);
    }
    segments.resize(ids.size());
    prompts.emplace_back();
}

void TokenBatch::add(const Encoding& encoding) {
    add(encoding.ids);
    spans.back().sourceKey = encoding.key.value_or(hashOf(encoding.ids));
    spans.back().lane = encoding.lane;
    prompts.back() = encoding.prompt;
    corruptedIds.insert(corruptedIds.end(), encoding.corruptedIds.begin(), encoding.corruptedIds.end());
    std::ranges::copy(encoding.segments, segments.begin() + spans.back().firstQuery);
}

void TokenBatch::addShifted(TokenId start, std::span<const TokenId> target) {
    TokenIds shifted(target.begin(), target.end());
    shifted.insert(shifted.begin(), start);
    shifted.pop_back();
    add(shifted);
}

Prompt TokenBatch::promptOf(std::size_t sentence) const {
    const auto first = ids.begin() + spans[sentence].firstQuery;
    return prompts[sentence] ? *prompts[sentence] : Prompt{{first, first + spans[sentence].queries}};
}

std::vector<std::int64_t> TokenBatch::firstRows() const {
    std::vector<std::int64_t> rows(spans.size());
    std::ranges::transform(spans, rows.begin(), &AttentionSpan::firstQuery);
    return rows;
}

std::vector<std::int64_t> TokenBatch::lastRows() const {
    std::vector<std::int64_t> rows(spans.size());
    std::ranges::transform(spans, rows.begin(), [](const auto& span) { return span.firstQuery + span.queries - 1; });
    return rows;
}

std::vector<std::int64_t> TokenBatch::sentenceOfEachRow() const {
    std::vector<std::int64_t> sentences;
    for (std::int64_t sentence = 0; sentence < std::ssize(spans); ++sentence)
        sentences.insert(sentences.end(), spans[sentence].queries, sentence);
    return sentences;
}

} // namespace headscope
