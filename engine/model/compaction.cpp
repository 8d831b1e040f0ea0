#include "engine/model/compaction.h"

#include "engine/model/attention/attentionshape.h"
#include "engine/model/footprint.h"
#include "engine/model/loading/compactformat.h"
#include "engine/model/narrowing.h"

namespace headscope {
namespace {

using Features = std::vector<std::int64_t>;

/// Where the features of `kept` lie in a run that holds the heads `held`.
template <typename Head>
Features featuresOf(const std::vector<Head>& kept, const std::vector<Head>& held, std::int64_t headSize) {
    Features features;
    features.reserve(kept.size() * headSize);
    for (const auto& head : kept) {
        const auto first = (std::ranges::find(held, head) - held.begin()) * headSize;
        for (auto feature = first; feature < first + headSize; ++feature)
            features.push_back(feature);
    }
    return features;
}

/// `before`, then the keys' features from `firstKey` on, then the same of the values.
Features withKeysAndValues(Features before, const Features& keys, std::int64_t firstKey, std::int64_t keyWidth) {
    before.reserve(before.size() + 2 * keys.size());
    for (const auto offset : {firstKey, firstKey + keyWidth})
        for (const auto feature : keys)
            before.push_back(offset + feature);
    return before;
}

Linear withGatedInputs(const Linear& linear, const Features& inputs, const Tensor& gates) {
    const auto indices = indexTensor(inputs, linear.weight.device());
    const auto weights = linear.weight.dense().index_select(0, indices) * gates.index_select(0, indices).unsqueeze(1);
    return {Matrix(weights, Matrix::Use::Products).roundedTo(linear.weight.precision()), linear.bias};
}

std::vector<HeadId> headsThatAreOn(const Attention& attention, const Tensor& featureGates) {
    const auto gates = toFloats(featureGates.view({std::ssize(attention.heads), -1}).select(1, 0));
    std::vector<HeadId> heads;
    for (std::size_t index = 0; index < gates.size(); ++index)
        if (gates[index] != 0)
            heads.push_back(attention.heads[index]);
    return heads;
}

Attention cut(Attention attention, const Tensor& gates, const Architecture& architecture) {
    const auto& stack = architecture.stackOf(attention.id.kind);
    auto kept = headsThatAreOn(attention, gates);
    const auto queries = featuresOf(kept, attention.heads, stack.headSize);
    const auto keys =
        featuresOf(keptKeyValueHeads(stack, kept), keptKeyValueHeads(stack, attention.heads), stack.headSize);
    const bool isCross = attention.id.kind == AttentionKind::Cross;
    if (isCross)
        attention.source =
            withOutputs(attention.source, withKeysAndValues({}, keys, 0, attention.keyWidth), Matrix::Use::Products);
    attention.input = withOutputs(
        attention.input, isCross ? queries : withKeysAndValues(queries, keys, attention.queryWidth, attention.keyWidth),
        useOfInput(architecture, attention.id));
    attention.output = withGatedInputs(attention.output, queries, gates);
    setHeads(attention, std::move(kept), architecture, gates.device());
    return attention;
}

} // namespace

Compaction::Compaction(Variant variant)
    : m_variant(std::move(variant)), m_model(std::make_shared<Model>(m_variant.model())) {
    auto& removed = m_model->architecture.removedHeads;
    const auto consider = [&](Attention& attention) {
        const auto gates = m_variant.featureGates(attention.id);
        if (!gates.defined())
            return;
        const auto kept = headsThatAreOn(attention, gates);
        if (!kept.empty())
            m_model->architecture.requireSeparableHeads();
        m_uncut.push_back(&attention);
        std::ranges::set_difference(attention.heads, kept, std::inserter(removed, removed.end()));
    };
    for (auto* stack : {&m_model->encoder, &m_model->decoder}) {
        for (auto& block : stack->blocks) {
            consider(block.selfAttention);
            if (block.crossAttention)
                consider(*block.crossAttention);
        }
    }
    m_model->storedSizes = storedSizesWithout(m_variant.model(), {removed});
    m_model->parameterCount = parameterCountWith(m_variant.model(), m_model->storedSizes);
}

std::int64_t Compaction::bytes() const {
    const auto& architecture = m_model->architecture;
    const auto layout = architecture.headLayout();
    std::int64_t features = 0;
    for (const auto* attention : m_uncut) {
        const auto& stack = architecture.stackOf(attention->id.kind);
        const auto heads = layout.heads(attention->id);
        features += 2 * (std::ssize(heads) + std::ssize(keptKeyValueHeads(stack, heads))) * stack.headSize;
    }
    return features * architecture.width * std::int64_t{sizeof(float)};
}

bool Compaction::step() {
    if (!m_uncut.empty()) {
        auto& attention = *m_uncut.back();
        attention = cut(attention, m_variant.featureGates(attention.id), m_model->architecture);
        m_uncut.pop_back();
    }
    return m_uncut.empty();
}

Steps compact(Variant variant, std::shared_ptr<const Model>& model) {
    Compaction compaction(std::move(variant));
    while (!compaction.step())
        co_yield Steps::pause;
    model = compaction.model();
}

} // namespace headscope
