#include "engine/model/search/continuations.h"

#include "engine/core/errors.h"
#include "engine/core/hashing.h"
#include "engine/model/predictions.h"
#include "engine/model/runtime/devices.h"
#include "engine/model/search/nexttoken.h"
#include "engine/text/placefinder.h"

namespace headscope {
namespace {

/// Preparing so many takes about a tenth of a second.
constexpr std::int64_t weightsPerStep = 30'000'000;

std::int64_t rowsPerSlot(const Model& model, const Continuations::Options& options) {
    const std::int64_t longest = options.longestPrompt;
    return std::max(longest, std::min<std::int64_t>(longest + options.maxNewTokens, model.architecture.maxTokens));
}

} // namespace

Continuations::Continuations(Variant variant, const Options& options)
    : m_variant(std::move(variant)), m_options(options),
      m_rules(readContinuationConfig(model().checkpoint, model().architecture.decoder.vocabularySize)) {
    const auto spare = freeMemoryOn(model().device().str()) - options.slots * bytesPerSlot(model(), options);
    if (spare < 0)
        throw InputError("A prompt of ", options.longestPrompt, " tokens with ", options.maxNewTokens,
                         " new ones does not fit in memory. Lower the limit on new tokens (--max-new-tokens).");
    const auto like = indexTensor({}, model().device()).to(model().streamType);
    for (const auto& block : model().decoder.blocks)
        m_memory.written.push_back(
            like.new_empty({options.slots * rowsPerSlot(model(), options), 2 * block.selfAttention.keyWidth}));
    // The narrow copies take two bytes a weight, and may have half of what is free.
    if (spare < 4 * model().parameterCount)
        return;
    auto stack = model().decoder;
    for (const auto* linear : linearsOf(stack))
        m_unprepared.push_back(linear->weight);
    m_unprepared.push_back(model().output.weight);
}

std::int64_t Continuations::bytesPerSlot(const Model& model, const Options& options) {
    std::int64_t width = 0;
    for (const auto& block : model.decoder.blocks)
        width += 2 * block.selfAttention.keyWidth;
    return rowsPerSlot(model, options) * width * static_cast<std::int64_t>(at::elementSize(model.streamType));
}

void Continuations::add(int number, Encoding prompt) {
    prompt.key = prompt.key.value_or(hashOf(prompt.ids));
    prompt.prompt = std::make_shared<const Prompt>(promptOf(prompt));
    const auto tokens = prompt.size();
    m_waiting.push_back({number, std::move(prompt), tokens});
}

void Continuations::drop(int number) {
    std::erase_if(m_running, [number](const auto& entry) { return entry.second.number == number; });
}

bool Continuations::prepareWeights() {
    for (std::int64_t done = 0; !m_unprepared.empty() && done < weightsPerStep; m_unprepared.pop_back()) {
        m_unprepared.back().prepareForFewRows();
        done += m_unprepared.back().inputs() * m_unprepared.back().outputs();
    }
    return m_unprepared.empty();
}

Tensor Continuations::feed(TokenBatch& batch, const Cancellation& cancellation) {
    const Pass pass{m_variant, cancellation};
    // The corrupted prompt would need a cache of its own, and places are found in a whole text, so these read
    // everything again.
    if (m_variant.ablation().kind == AblationKind::Patch || !m_variant.places().empty()) {
        for (const auto& [slot, sentence] : m_running)
            batch.add(sentence.text);
        return encode(batch, pass);
    }
    std::vector<MemoryRows> rows;
    std::int64_t room = std::max(m_options.tokensPerStep, m_options.slots);
    for (auto next = m_running.begin(); next != m_running.end() && room > 0; ++next) {
        const auto& [number, text, promptTokens, cached] = next->second;
        const auto count = std::min(room, text.size() - cached);
        batch.add(std::span(text.ids).subspan(cached, count), cached);
        batch.spans.back().wholeLength = text.size();
        rows.push_back(
            {.firstWritten = next->first * rowsPerSlot(model(), m_options), .sourceKey = *text.key, .lane = text.lane});
        room -= count;
    }
    return decode(batch, m_memory, rows, pass);
}

std::vector<Continuations::Written> Continuations::step(const Cancellation& cancellation) {
    for (int slot = 0; slot < m_options.slots && !m_waiting.empty(); ++slot)
        if (m_running.try_emplace(slot, m_waiting.front()).second)
            m_waiting.pop_front();
    if (m_running.empty() || !prepareWeights())
        return {};
    TokenBatch batch;
    const auto states = feed(batch, cancellation);
    std::vector<Sentence*> due;
    std::vector<std::int64_t> lastRows;
    for (auto next = m_running.begin(); const auto& span : batch.spans) {
        if (auto& sentence = next++->second; span.position + span.queries == sentence.text.size()) {
            due.push_back(&sentence);
            lastRows.push_back(span.firstQuery + span.queries - 1);
        }
    }
    const auto logits = due.empty()
                            ? Tensor()
                            : logitsOf(model(), states.index_select(0, indexTensor(lastRows, model().device()))).cpu();

    for (auto next = m_running.begin(); const auto& span : batch.spans)
        next++->second.cached = span.position + span.queries;
    std::vector<Written> written;
    written.reserve(due.size());
    for (auto* sentence : due)
        written.push_back(write(*sentence, toFloats(logits[std::ssize(written)])));
    for (const auto& one : written)
        if (one.isFinished)
            drop(one.prompt);
    return written;
}

Continuations::Written Continuations::write(Sentence& sentence, std::vector<float> logits) const {
    auto& text = sentence.text;
    const auto newTokens = text.size() - sentence.promptTokens;
    const auto token = pickNextToken(std::move(logits), text.ids, newTokens, m_rules, m_options.sampling);
    text.ids.push_back(token);
    if (!text.corruptedIds.empty())
        text.corruptedIds.push_back(token);
    // From here on all positions turn otherwise, so the keys are out of date.
    if (text.size() == model().architecture.rotary.shortLimit + 1)
        sentence.cached = 0;
    const bool isEnd = m_rules.isEnd(token);
    const bool isFull = newTokens + 1 >= m_options.maxNewTokens || text.size() >= model().architecture.maxTokens;
    return {
        sentence.number, {text.ids.begin() + sentence.promptTokens, text.ids.end()}, isEnd || isFull, isFull && !isEnd};
}

} // namespace headscope
