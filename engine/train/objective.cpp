#include "engine/train/objective.h"

#include "engine/model/dropout.h"
#include "engine/model/loading/namedweights.h"
#include "engine/model/predictions.h"
#include "engine/train/gates.h"

namespace headscope {
namespace {

void roundToBf16(Stack& stack) {
    for (auto* linear : linearsOf(stack))
        linear->weight = linear->weight.roundedTo(Precision::Bf16);
}

void roundAllButEncoder(Model& model) {
    roundToBf16(model.decoder);
    model.output.weight = model.output.weight.roundedTo(Precision::Bf16);
}

Tensor startGradientOf(const Model& model, const NamedTensors& parameters) {
    const auto& architecture = model.architecture;
    if (architecture.family != "marian")
        return {};
    for (const auto& module : architecture.decoder.tokenEmbedding)
        if (const auto table = parameters.find(architecture.canonicalName(module + ".weight"));
            table != parameters.end() && !table->second[model.generation.start].any().item<bool>())
            return table->second.grad()[model.generation.start];
    return {};
}

} // namespace

std::int64_t weightCountOf(Stack stack) {
    std::int64_t count = 0;
    for (const auto* linear : linearsOf(stack))
        count += linear->weight.inputs() * linear->weight.outputs();
    return count;
}

Objective::Objective(std::shared_ptr<const Model> base, NamedTensors parameters, const Options& options)
    : m_base(std::move(base)), m_parameters(std::move(parameters)), m_options(options),
      m_dropoutTable(Dropout::makeTable(options.dropout, options.seed, m_base->device())),
      m_startGradient(startGradientOf(*m_base, m_parameters)) {
    if (!options.isMixed || (!m_parameters.empty() && options.scope == WeightScope::Whole))
        return;
    // What is frozen is rounded once.
    auto rounded = std::make_shared<Model>(*m_base);
    roundAllButEncoder(*rounded);
    if (m_parameters.empty())
        roundToBf16(rounded->encoder);
    m_base = std::move(rounded);
}

std::shared_ptr<const Model> Objective::currentModel() const {
    if (m_parameters.empty())
        return m_base;
    auto model = modelWith(*m_base, m_parameters, m_options.scope);
    if (m_options.isMixed)
        roundToBf16(model->encoder);
    if (m_options.isMixed && m_options.scope == WeightScope::Whole)
        roundAllButEncoder(*model);
    return model;
}

double Objective::accumulate(const MicroBatch& batch, double weight, const Gates* gates, int step,
                             const Cancellation& cancellation) const {
    const auto model = currentModel();
    const ForcedBatch forced(*model, batch.items);
    const auto variant =
        Variant::forTraining(model, gates ? gates->draw(forced, batch.keys, step) : std::map<LayerId, Tensor>());
    Dropout dropout(m_dropoutTable, batch.keys);
    const Pass pass{.variant = variant, .cancellation = cancellation, .dropout = &dropout};
    const double loss =
        backpropagate(*model, forced.states(encode(forced.sources, pass), pass), forced.targets, weight);
    if (m_startGradient.defined())
        m_startGradient.zero_();
    return loss;
}

/// The logits are taken back chunk by chunk, so that a large vocabulary takes bounded memory.
double Objective::backpropagate(const Model& model, const Tensor& states, const TokenIds& targets,
                                double weight) const {
    const double smoothing = m_options.labelSmoothing;
    const auto wanted = indexTensor(targets, model.device()).unsqueeze(1);
    const auto stateGradients = states.new_empty(states.sizes());
    auto loss = states.new_zeros({}, at::kDouble);
    const auto chunk = logitRowsPerChunk(model);
    for (std::int64_t first = 0; first < states.size(0); first += chunk) {
        const auto part = states.detach().slice(0, first, first + chunk).detach().requires_grad_();
        const auto partWanted = wanted.slice(0, first, first + chunk);
        const auto logits = uncheckedLogitsOf(model, part);
        auto gradient = logits.detach().log_softmax(1);
        loss -= gradient.gather(1, partWanted).sum(at::kDouble);
        // The predicted probabilities less the smoothed target's.
        gradient.exp_().sub_(smoothing / static_cast<double>(logits.size(1)));
        gradient.scatter_(1, partWanted, gradient.gather(1, partWanted) - (1 - smoothing));
        logits.backward(gradient.mul_(weight), /*retain_graph=*/true);
        stateGradients.slice(0, first, first + chunk).copy_(part.grad());
    }
    // An encoder has no effect once every head of cross-attention is cut out.
    if (states.requires_grad())
        states.backward(stateGradients);
    return loss.item<double>();
}

} // namespace headscope
