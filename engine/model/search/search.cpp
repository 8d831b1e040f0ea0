#include "engine/model/search/search.h"

#include "engine/core/errors.h"
#include "engine/model/runtime/devices.h"

namespace headscope {
namespace {

SearchOptions withinModelLimits(const Model& model, SearchOptions options) {
    options.decoding.maxNewTokens = std::min(options.decoding.maxNewTokens, model.architecture.maxTokens);
    return options;
}

std::int64_t keyValueWidth(const Attention& attention) {
    return 2 * attention.keyWidth;
}

/// Beside products in int8, reading a cache in fp32 would take a quarter of the time.
at::ScalarType cacheTypeOf(const Model& model) {
    return model.precision == Precision::Int8 ? at::kBFloat16 : model.streamType;
}

} // namespace

std::unique_ptr<Search> Search::create(const Variant& variant, const SearchOptions& options) {
    const auto& model = variant.model();
    const auto [beam, maxNewTokens] = options.decoding;
    if (beam < 1 || maxNewTokens < 1)
        throw InputError("The beam size and the limit on new tokens must be at least 1.");
    if (bytesPerSlot(model, options) > freeMemoryOn(model.device().str()))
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
    return floats * static_cast<std::int64_t>(at::elementSize(cacheTypeOf(model)));
}

Search::Search(Variant variant, const SearchOptions& options)
    : m_variant(std::move(variant)), m_options(withinModelLimits(model(), options)) {
    const auto like = indexTensor({}, model().device()).to(cacheTypeOf(model()));
    for (const auto& block : model().decoder.blocks) {
        m_memory.source.push_back(like.new_empty(
            {std::int64_t{options.slots} * options.longestSource, keyValueWidth(*block.crossAttention)}));
        m_memory.written.push_back(
            like.new_empty({firstWrittenRow(options.slots, 0), keyValueWidth(block.selfAttention)}));
    }
}

void Search::add(const std::vector<Source>& sources, const Tensor& encoded) {
    auto keyValues = projectSource(model(), encoded);
    for (auto& layer : keyValues)
        layer = layer.to(cacheTypeOf(model()));
    m_waiting.push_back({{sources.begin(), sources.end()}, std::move(keyValues)});
}

int Search::size() const {
    auto size = m_running.size();
    for (const auto& waiting : m_waiting)
        size += waiting.sources.size();
    return static_cast<int>(size);
}

std::vector<Hypothesis> Search::step(const Cancellation& cancellation) {
    startWaitingSentences();
    std::vector<int> slots;
    slots.reserve(m_running.size());
    for (const auto& [slot, source] : m_running)
        slots.push_back(slot);
    std::ranges::sort(slots, {}, [this](int slot) { return m_running.at(slot).sentence; });
    if (!slots.empty())
        advance(slots, cancellation);
    for (const auto copies = std::exchange(m_beamCopies, {}); const auto& layer : m_memory.written)
        copies.apply(layer, layer);
    return std::exchange(m_finished, {});
}

void Search::startWaitingSentences() {
    for (int slot = 0; slot < m_options.slots && !m_waiting.empty();) {
        auto& [sources, keyValues] = m_waiting.front();
        RowCopy copy;
        for (; slot < m_options.slots && !sources.empty(); ++slot) {
            if (m_running.contains(slot))
                continue;
            auto& source = sources.front();
            copy.add(source.rows.firstKey, std::int64_t{slot} * m_options.longestSource, source.rows.keys);
            begin(slot, std::move(source.draft));
            m_running[slot] = std::move(source);
            sources.pop_front();
        }
        for (std::size_t layer = 0; layer < keyValues.size(); ++layer)
            copy.apply(keyValues[layer], m_memory.source[layer]);
        if (sources.empty())
            m_waiting.pop_front();
    }
}

std::int64_t Search::firstWrittenRow(int slot, int beam) const {
    return (std::int64_t{slot} * decoding().beam + beam) * decoding().maxNewTokens;
}

Tensor Search::feed(const std::vector<Feed>& feeds, const Cancellation& cancellation, const Tensor& ids) {
    TokenBatch batch;
    std::vector<MemoryRows> rows;
    for (const auto& feed : feeds) {
        batch.add(feed.tokens, feed.position);
        const auto& source = m_running.at(feed.slot).rows;
        rows.push_back({std::int64_t{feed.slot} * m_options.longestSource, source.keys,
                        firstWrittenRow(feed.slot, feed.beam), source.sourceKey, source.lane});
    }
    return decode(batch, m_memory, rows, {m_variant, cancellation}, {.ids = ids});
}

void Search::constrain(const Tensor& scores, std::span<const Prefixes::value_type> prefixes) const {
    constexpr float impossible = -std::numeric_limits<float>::infinity();
    std::vector<std::int64_t> forcedRows, forcedCells, bannedCells;
    for (std::int64_t row = 0; row < std::ssize(prefixes); ++row) {
        const auto forced = model().generation.forcedAfter(prefixes[row], decoding().maxNewTokens);
        if (!forced.empty())
            forcedRows.push_back(row);
        for (const auto token :
             forced.empty() ? model().generation.bannedAfter(prefixes[row], std::ssize(prefixes[row]) - 1) : forced)
            (forced.empty() ? bannedCells : forcedCells).push_back(row * scores.size(1) + token);
    }
    const auto fill = [](const Tensor& values, const std::vector<std::int64_t>& places, float value) {
        if (!places.empty())
            values.index_fill_(0, indexTensor(places, values.device()), value);
    };
    fill(scores, forcedRows, impossible);
    fill(scores.view(-1), forcedCells, 0);
    fill(scores.view(-1), bannedCells, impossible);
}

void Search::copyBeam(int slot, int from, int to, std::int64_t tokens) {
    m_beamCopies.add(firstWrittenRow(slot, from), firstWrittenRow(slot, to), tokens);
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
