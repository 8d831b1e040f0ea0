#include "engine/train/objective.h"

#include "engine/model/dropout.h"
#include "engine/model/loading/namedweights.h"
#include "engine/model/predictions.h"
#include "engine/train/gates.h"
#include "engine/train/teacher.h"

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

/// The predicted probabilities less the smoothed target's. Adds the unsmoothed loss to `loss`.
Tensor labelGradient(const Tensor& logits, const Tensor& wanted, double smoothing, Tensor& loss) {
    auto gradient = logits.log_softmax(1);
    loss -= gradient.gather(1, wanted).sum(at::kDouble);
    gradient.exp_().sub_(smoothing / static_cast<double>(logits.size(1)));
    return gradient.scatter_(1, wanted, gradient.gather(1, wanted) - (1 - smoothing));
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
    if (m_options.isMixed && m_options.scope != WeightScope::Encoder)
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
    const auto* teacher = m_options.teacher;
    // Without dropout, a classifier's last layer runs for one token.
    const bool needsEveryToken = gates || m_dropoutTable.defined() || !teacher;
    const Pass pass{.variant = variant, .cancellation = cancellation, .dropout = needsEveryToken ? &dropout : nullptr};
    const auto taught = teacher ? teacher->answer(forced, pass) : Answers();
    const auto answers = answersOf(forced, pass);
    const auto& states = answers.predicting;
    auto loss = states.new_zeros({}, at::kDouble);
    auto total = (states * gradientAt(*model, states, forced.targets, taught.predicting, weight, loss)).sum();
    if (teacher)
        total = total + teacher->streamLoss(answers, taught) * weight;
    // An encoder has no effect once every head of cross-attention is cut out.
    if (total.requires_grad())
        total.backward();
    if (m_startGradient.defined())
        m_startGradient.zero_();
    return loss.item<double>();
}

/// The logits are taken back chunk by chunk, so that a large vocabulary takes bounded memory.
Tensor Objective::gradientAt(const Model& model, const Tensor& states, const TokenIds& targets, const Tensor& taught,
                             double weight, Tensor& loss) const {
    const double labelShare = m_options.teacher ? m_options.teacher->labelShare() : 1;
    const auto wanted = indexTensor(targets, model.device()).unsqueeze(1);
    auto stateGradients = states.new_empty(states.sizes());
    const auto chunk = logitRowsPerChunk(model);
    for (std::int64_t first = 0; first < states.size(0); first += chunk) {
        const auto part = states.detach().slice(0, first, first + chunk).detach().requires_grad_();
        const auto logits = uncheckedLogitsOf(model, part);
        Tensor gradient;
        if (labelShare > 0)
            gradient =
                labelGradient(logits.detach(), wanted.slice(0, first, first + chunk), m_options.labelSmoothing, loss);
        if (labelShare < 1) {
            const auto compared = m_options.teacher->compare(logits.detach(), taught.slice(0, first, first + chunk));
            if (labelShare == 0)
                loss += compared.divergence;
            gradient = labelShare > 0 ? gradient.lerp_(compared.gradient, 1 - labelShare) : compared.gradient;
        }
        logits.backward(gradient.mul_(weight), /*retain_graph=*/true);
        stateGradients.slice(0, first, first + chunk).copy_(part.grad());
    }
    return stateGradients;
}

double Objective::divergenceOn(const std::vector<Item>& items, const Cancellation& cancellation) const {
    const auto fixed =
        transformed(m_parameters, [](const std::string&, const Tensor& values) { return values.detach(); });
    const Variant variant(modelWith(*m_base, fixed, m_options.scope));
    const Pass pass{variant, cancellation};
    const ForcedBatch forced(variant.model(), items);
    const auto chunk = logitRowsPerChunk(variant.model());
    const auto taught = m_options.teacher->answer(forced, pass).predicting.split(chunk);
    double divergence = 0;
    for (std::size_t index = 0; const auto& states : answersOf(forced, pass).predicting.split(chunk))
        divergence += m_options.teacher->compare(uncheckedLogitsOf(variant.model(), states), taught[index++])
                          .divergence.item<double>();
    return divergence;
}

} // namespace headscope
