#include "engine/task/timing/timedrun.h"

#include "engine/core/hashing.h"

#include <chrono>

namespace headscope {
namespace {

/// One layer may take so many steps' worth before the batch is split, since that changes what is timed.
constexpr double longestLayer = 2;

Encoding randomExample(const Architecture& architecture, int length, std::uint64_t key) {
    Encoding example{TokenIds(length)};
    for (auto& id : example.ids) {
        key = scrambled(key);
        id = static_cast<TokenId>(key % architecture.inputStack().vocabularySize);
    }
    if (architecture.output.poolsBy(Pooling::LastEndOfSentence))
        example.ids.back() = architecture.output.poolingToken;
    return example;
}

/// With no token to end on, a translator writes up to the limit.
std::shared_ptr<const Model> neverEnding(const Model& model) {
    auto copy = std::make_shared<Model>(model);
    copy->generation.ends.clear();
    return copy;
}

/// A GPU works behind the calls that ask for it; reading a value back waits for all of them.
void waitFor(at::Device device) {
    if (!device.is_cpu())
        toIndices(indexTensor({0}, device));
}

} // namespace

Workload::Workload(const Architecture& architecture, const StepBudget& budget, int batchSize, int length,
                   std::uint64_t seed)
    : lastPosition(length - 1), examplesPerPart(batchSize),
      layersPerStep(std::max(architecture.encoder.layers, architecture.decoder.layers)) {
    examples.reserve(batchSize);
    for (int index = 0; index < batchSize; ++index)
        examples.push_back(randomExample(architecture, length, scrambled(seed) + index));
    if (budget.pace() != Pace::Interactive)
        return;
    const int layers = architecture.task->decodes ? architecture.encoder.layers
                                                  : architecture.encoder.layers + architecture.decoder.layers;
    const double perLayer = budget.costOf(StepBudget::Work::Inference, length, 1).operations / layers;
    for (int parts = 2; examplesPerPart > 1 && !budget.allows({perLayer * examplesPerPart / longestLayer}); ++parts)
        examplesPerPart = (batchSize + parts - 1) / parts;
    while (layersPerStep > 1 && !budget.allows({perLayer * examplesPerPart * layersPerStep}))
        --layersPerStep;
}

TimedRun::TimedRun(const Model& model, const Workload& workload)
    : m_variant(neverEnding(model)), m_workload(workload) {}

bool TimedRun::step(const Cancellation& cancellation) {
    const auto start = std::chrono::steady_clock::now();
    if (m_done < std::ssize(m_workload.examples)) {
        if (!m_part)
            beginPart();
        advancePart({m_variant, cancellation});
    } else {
        for (const auto& hypothesis : m_search->step(cancellation))
            m_predictions += std::ssize(hypothesis.tokens);
    }
    waitFor(m_variant.model().device());
    m_seconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return m_done == std::ssize(m_workload.examples) && (!m_search || m_search->size() == 0);
}

void TimedRun::beginPart() {
    const auto rest = std::span(m_workload.examples).subspan(m_done);
    std::vector<Item> items(std::min<std::size_t>(rest.size(), m_workload.examplesPerPart));
    for (std::size_t index = 0; index < items.size(); ++index)
        items[index] = {&rest[index], std::span(rest[index].ids).last(1), {&m_workload.lastPosition, 1}};
    m_part.emplace(m_variant.model(), items);
}

void TimedRun::advancePart(const Pass& pass) {
    const auto& model = m_variant.model();
    const bool isInDecoder = m_encoded.defined();
    const int layers = (isInDecoder ? model.architecture.decoder : model.architecture.inputStack()).layers;
    const StackOptions options{.resumeFrom = m_stream, .endLayer = m_stream.layer + m_workload.layersPerStep};
    m_stream = {options.endLayer,
                isInDecoder ? m_part->finalStates(m_encoded, pass, options) : encode(m_part->sources, pass, options)};
    if (m_stream.layer < layers)
        return;

    const auto states = std::exchange(m_stream, {}).states;
    if (model.architecture.hasBothStacks() && !isInDecoder) {
        m_encoded = states;
        if (!translates())
            return;
        handToSearch();
    } else {
        m_predictions += std::ssize(bestOfEachRow(logitsOf(model, m_part->predictingStates(states, pass))));
    }
    m_done += static_cast<int>(m_part->ends.size());
    m_part.reset();
    m_encoded = Tensor();
}

void TimedRun::handToSearch() {
    const int length = m_workload.examples.front().size();
    if (!m_search)
        m_search = Search::create(
            m_variant, {{.beam = 1, .maxNewTokens = length}, static_cast<int>(m_workload.examples.size()), length});
    std::vector<Search::Source> sources;
    sources.reserve(m_part->sources.spans.size());
    for (const auto& span : m_part->sources.spans)
        sources.push_back({m_done + static_cast<int>(sources.size()), span});
    m_search->add(sources, m_encoded);
}

} // namespace headscope
