#include "engine/model/search.h"

#include "engine/core/errors.h"
#include "engine/core/freememory.h"

namespace headscope {
namespace {

SearchOptions withinModelLimits(const Model& model, SearchOptions options) {
    options.decoding.maxNewTokens = std::min(options.decoding.maxNewTokens, model.architecture.maxTokens);
    return options;
}

std::int64_t keyValueWidth(const Attention& attention) {
    return 2 * attention.keyWidth;
}

} // namespace

std::unique_ptr<Search> Search::create(const Variant& variant, const SearchOptions& options) {
    const auto& model = variant.model();
    const auto [beam, maxNewTokens] = options.decoding;
    if (beam < 1 || maxNewTokens < 1)
        throw InputError("The beam size and the limit on new tokens must be at least 1.");
    if (model.device().is_cpu() && bytesPerSlot(model, options) > freeMemory())
        throw InputError("A beam of ", beam, " with ", maxNewTokens,
                         " new tokens does not fit in memory. Lower either.");
    return beam == 1 ? createGreedySearch(variant, options) : createBeamSearch(variant, options);
}

std::int64_t Search::bytesPerSlot(const Model& model, const SearchOptions& options) {
    const auto decoding = withinModelLimits(model, options).decoding;
    const auto written = std::int64_t{decoding.beam} * decoding.maxNewTokens;
    std::int64_t floats = 0;
    for (const auto& block : model.decoder.blocks)
        floats +=
            written * keyValueWidth(block.selfAttention) + options.longestSource * keyValueWidth(*block.crossAttention);
    return floats * std::int64_t{sizeof(float)};
}

Search::Search(Variant variant, const SearchOptions& options)
    : m_variant(std::move(variant)), m_options(withinModelLimits(model(), options)) {
    const auto like = indexTensor({}, model().device()).to(at::kFloat);
    for (const auto& block : model().decoder.blocks) {
        m_memory.source.push_back(like.new_empty(
            {std::int64_t{options.slots} * options.longestSource, keyValueWidth(*block.crossAttention)}));
        m_memory.written.push_back(
            like.new_empty({firstWrittenRow(options.slots, 0), keyValueWidth(block.selfAttention)}));
    }
}

void Search::add(const std::vector<Source>& sources, const Tensor& encoded) {
    const auto keyValues = projectSource(model(), encoded);
    for (const auto& source : sources)
        m_waiting.push_back({source, keyValues});
}

std::vector<Hypothesis> Search::step(const Cancellation& cancellation) {
    startWaitingSentences();
    std::vector<int> slots;
    slots.reserve(m_running.size());
    for (const auto& [slot, source] : m_running)
        slots.push_back(slot);
    if (!slots.empty())
        advance(slots, cancellation);
    return std::exchange(m_finished, {});
}

void Search::startWaitingSentences() {
    for (int slot = 0; slot < m_options.slots && !m_waiting.empty(); ++slot) {
        if (m_running.contains(slot))
            continue;
        auto& [source, keyValues] = m_waiting.front();
        for (std::size_t layer = 0; layer < keyValues.size(); ++layer)
            m_memory.source[layer]
                .narrow(0, std::int64_t{slot} * m_options.longestSource, source.rows.keys)
                .copy_(keyValues[layer].narrow(0, source.rows.firstKey, source.rows.keys));
        begin(slot, std::move(source.draft));
        m_running[slot] = std::move(source);
        m_waiting.pop_front();
    }
}

std::int64_t Search::firstWrittenRow(int slot, int beam) const {
    return (std::int64_t{slot} * decoding().beam + beam) * decoding().maxNewTokens;
}

Tensor Search::feed(const std::vector<Feed>& feeds, const Cancellation& cancellation) {
    TokenBatch batch;
    std::vector<MemoryRows> rows;
    for (const auto& feed : feeds) {
        batch.add(feed.tokens, feed.position);
        const auto& source = m_running.at(feed.slot).rows;
        rows.push_back({std::int64_t{feed.slot} * m_options.longestSource, source.keys,
                        firstWrittenRow(feed.slot, feed.beam), source.sourceKey});
    }
    return decode(batch, m_memory, rows, {m_variant, cancellation});
}

void Search::constrain(const Tensor& scores, std::span<const Prefixes::value_type> prefixes) const {
    constexpr float impossible = -std::numeric_limits<float>::infinity();
    std::vector<std::int64_t> bannedCells;
    for (std::int64_t row = 0; row < std::ssize(prefixes); ++row) {
        if (const auto forced = model().generation.forcedAfter(prefixes[row], decoding().maxNewTokens); !forced.empty())
            scores[row].fill_(impossible).index_fill_(0, indexTensor(forced, scores.device()), 0);
        else
            for (const auto token : model().generation.bannedAfter(prefixes[row]))
                bannedCells.push_back(row * scores.size(1) + token);
    }
    if (!bannedCells.empty())
        scores.view(-1).index_fill_(0, indexTensor(bannedCells, scores.device()), impossible);
}

void Search::copyBeam(int slot, int from, int to, std::int64_t tokens) {
    for (const auto& layer : m_memory.written)
        layer.narrow(0, firstWrittenRow(slot, to), tokens).copy_(layer.narrow(0, firstWrittenRow(slot, from), tokens));
}

void Search::finish(int slot, const TokenIds& written) {
    const TokenIds tokens(written.begin() + 1, written.end());
    const auto& generation = model().generation;
    const bool wasCapped = std::ssize(tokens) == decoding().maxNewTokens &&
                           (!generation.isEnd(tokens.back()) || !generation.forcedLast.empty());
    m_finished.push_back({m_running.at(slot).sentence, tokens, wasCapped});
    m_running.erase(slot);
}

bool Search::isFinal(TokenId token, std::size_t newTokens) const {
    return model().generation.isEnd(token) || std::cmp_greater_equal(newTokens, decoding().maxNewTokens);
}

} // namespace headscope
