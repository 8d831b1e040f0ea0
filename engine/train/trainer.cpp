#include "engine/train/trainer.h"

#include "engine/core/errors.h"
#include "engine/core/hashing.h"
#include "engine/model/loading/namedweights.h"
#include "engine/task/pairedruns.h"
#include "engine/task/workspace.h"
#include "engine/train/background.h"
#include "engine/train/tensorfile.h"
#include "engine/train/trainingmemory.h"

#include <bit>

namespace headscope {
namespace {

constexpr std::chrono::minutes saveInterval(5);
constexpr double largestGradientNorm = 1;
constexpr int mostPoints = 200;

int lengthOf(const EncodedExample& example) {
    std::size_t length = 0;
    for (const auto& item : separateItemsOf(example))
        length += std::max(item.source->ids.size(), item.target.size());
    return static_cast<int>(length);
}

/// A resumed run keeps its passes, unless others are asked for.
TrainingState firstStateOf(const Trainer::Setup& setup) {
    const auto& options = setup.options;
    auto state = options.resumes && fs::exists(setup.stateFile) ? readTrainingState(setup.stateFile) : TrainingState();
    if (state.history.step > options.steps)
        throw InputError(setup.stateFile.string(), " is at step ", state.history.step, ", past the ", options.steps,
                         " that are asked for. Ask for as many or more.");
    if (state.history.metric != options.metrics.front())
        for (auto& point : state.history.points)
            point.heldOut.reset();
    state.history.metric = options.metrics.front();
    state.history.steps = options.steps;
    // Ranks on one machine must see the same free memory, so none allocates while another plans.
    setup.data->ranks()->waitForAll(setup.cancellation);
    state.microBatchTokens = planTrainingMemory(
        *setup.data, {setup.scope, options.precision == TrainingPrecision::Mixed,
                      options.microBatchTokens > 0 ? options.microBatchTokens : state.microBatchTokens,
                      options.batchTokens, elementCountOf(setup.tensors)});
    setup.data->ranks()->waitForAll(setup.cancellation);
    return state;
}

void sumInPlace(const Tensor& values, Ranks& ranks, const Cancellation& cancellation) {
    // Through the host, which needs no CUDA-aware MPI.
    const auto onHost = values.cpu();
    ranks.sum(std::span(onHost.mutable_data_ptr<float>(), onHost.numel()), cancellation);
    values.copy_(onHost);
}

} // namespace

TrainingOptions settled(TrainingOptions options, const Workspace& heldOut) {
    const auto& info = heldOut.info();

    if (options.precision == TrainingPrecision::Automatic)
        options.precision = heldOut.model()->device().is_cpu() ? TrainingPrecision::Fp32 : TrainingPrecision::Mixed;
    options.labelSmoothing = options.labelSmoothing.value_or(info.task->decodes ? 0.1 : 0);
    if (options.metrics.empty())
        options.metrics = info.metricsAlongWith(info.usualMetrics().front());
    runOptionsFor(options.metrics, options.decoding, heldOut);
    return options;
}

std::int64_t predictionsOf(const Item& item, const TaskKind& task) {
    return task.pools() ? 1 : task.decodes && item.target.empty() ? item.source->size() : std::ssize(item.target);
}

std::uint64_t fingerprintOf(const Model& model) {
    std::uint64_t hash = scrambled(model.parameterCount);
    for (const auto branch : branchesOf(model))
        for (const float value :
             toFloats(outputProjection(model, branch).weight.columns(indexTensor({0}, model.device()))))
            hash = scrambled(hash ^ std::bit_cast<std::uint32_t>(value));
    return hash;
}

std::uint64_t fingerprintOf(const Workspace& data, const std::vector<int>& positions) {
    std::uint64_t hash = 0;
    for (const int position : positions)
        hash = hashOf(data.corpus()[position].target, scrambled(hashOf(data.corpus()[position].source.ids, hash)));
    return hash;
}

double predictionsPerToken(const Workspace& data, const std::vector<int>& positions) {
    double predictions = 0, tokens = 0;
    for (const int position : positions) {
        for (const auto& item : separateItemsOf(data.corpus()[position])) {
            predictions += static_cast<double>(predictionsOf(item, *data.info().task));
            tokens += item.source->size();
        }
    }
    return predictions / tokens;
}

BatchOrder batchOrderOf(const Workspace& data, const std::vector<int>& positions, int batchTokens) {
    std::vector<int> lengths(positions.size());
    std::ranges::transform(positions, lengths.begin(), [&](int position) { return lengthOf(data.corpus()[position]); });
    return {std::move(lengths), batchTokens, data.info().request.seed};
}

Trainer::Trainer(Setup setup)
    : m_setup(std::move(setup)), m_ranks(*m_setup.data->ranks()), m_state(firstStateOf(m_setup)),
      m_order(batchOrderOf(*m_setup.data, m_setup.positions, m_setup.options.batchTokens)),
      m_weights(m_setup.scope && !m_setup.model ? storedTensorsOf(*m_setup.data->model(), *m_setup.scope)
                                                : m_setup.tensors,
                m_setup.scalesRates),
      m_objective(m_setup.model ? m_setup.model : m_setup.data->model(), m_weights.parameters(),
                  {m_setup.scope.value_or(WeightScope::Whole), *m_setup.options.dropout,
                   *m_setup.options.labelSmoothing, m_setup.options.precision == TrainingPrecision::Mixed,
                   m_setup.data->info().request.seed, m_setup.teacher}),
      m_savedStep(step()) {
    if (step() > 0)
        readTensorFile(m_setup.stateFile, stateTensors());
}

void Trainer::joinRanks(std::vector<std::string>& notes, const Cancellation& cancellation) {
    const auto steps = m_ranks.gather(concat(step()), cancellation);
    if (std::ranges::count(steps, steps.front()) != std::ssize(steps))
        throw InputError("The ranks see different checkpoints in ", m_setup.options.folder.string(),
                         ". Use a folder that all machines share.");
    if (step() > 0)
        notes.push_back(concat("Resumed at step ", step(), " of ", history().steps, "."));
}

void Trainer::assign(const NamedTensors& values) {
    for (const auto& [name, parameter] : m_weights.parameters())
        if (values.contains(name))
            parameter.detach().copy_(values.at(name));
}

void Trainer::adoptFirstRanks(const Cancellation& cancellation) {
    if (m_ranks.count() == 1)
        return;
    for (const auto& [name, tensor] : stateTensors())
        sumInPlace(m_ranks.isFirst() ? tensor.detach() : tensor.detach().zero_(), m_ranks, cancellation);
}

NamedTensors Trainer::stateTensors() const {
    auto tensors = m_weights.state();
    for (const auto& [name, tensor] : m_setup.gates ? m_setup.gates->state() : NamedTensors())
        tensors["gates/" + name] = tensor;
    return tensors;
}

std::vector<MicroBatch> Trainer::shareOf(const std::vector<int>& batch) const {
    const auto stepKey = scrambled(scrambled(m_setup.data->info().request.seed) + step());
    std::vector<MicroBatch> passes;
    int tokens = 0;
    for (const int index : m_ranks.shareOf(batch)) {
        const auto& example = m_setup.data->corpus()[m_setup.positions[index]];
        tokens += lengthOf(example);
        if (passes.empty() || tokens > m_state.microBatchTokens) {
            passes.emplace_back();
            tokens = lengthOf(example);
        }
        for (auto key = stepKey + index; const auto& item : separateItemsOf(example)) {
            passes.back().items.push_back(item);
            passes.back().keys.push_back(key = scrambled(key));
        }
    }
    return passes;
}

double Trainer::sumOverRanks(double loss, const Cancellation& cancellation) const {
    if (m_ranks.count() == 1)
        return loss;
    m_ranks.sum(std::span(&loss, 1), cancellation);
    sumInPlace(m_weights.gradients(), m_ranks, cancellation);
    if (m_setup.gates)
        sumInPlace(m_setup.gates->gradients(), m_ranks, cancellation);
    return loss;
}

Steps Trainer::takeStep(const Stage& stage) {
    const int next = step() + 1;
    auto* gates = m_setup.gates;
    const auto batch = m_order.batchOf(next);
    double targets = 0;
    for (const int index : batch)
        for (const auto& item : separateItemsOf(m_setup.data->corpus()[m_setup.positions[index]]))
            targets += static_cast<double>(predictionsOf(item, *m_setup.data->info().task));
    m_weights.gradients().zero_();
    if (gates)
        gates->gradients().zero_();
    double loss = 0;
    auto passes = shareOf(batch);
    for (auto& pass : passes) {
        if (m_setup.preparePass)
            co_yield m_setup.preparePass(pass);
        loss += m_objective.accumulate(pass, 1 / targets, gates, next, stage.cancellation);
        co_yield stage.pause("Training", step(), history().steps);
    }
    loss = sumOverRanks(loss, stage.cancellation);
    const auto norm = m_weights.gradients().norm().item<double>();
    if (!std::isfinite(loss + norm + (gates ? gates->gradients().sum().item<double>() : 0)))
        stopOnNonFinite();
    if (isSaveDue())
        co_yield saveInBackground();

    // Nothing pauses from here on, so an interruption finds a whole step.
    if (norm > largestGradientNorm)
        m_weights.gradients().mul_(largestGradientNorm / norm);
    m_weights.update(next, m_setup.learningRate(next));
    if (gates)
        gates->update(next);
    m_state.history.step = next;
    m_state.loss += loss;
    m_state.targets += targets;
    if (next % ((history().steps + mostPoints - 1) / mostPoints) == 0)
        point();
}

TrainingPoint& Trainer::point() {
    auto& points = m_state.history.points;
    if (!points.empty() && points.back().step == step())
        return points.back();
    TrainingPoint point{step(), epoch(), step() > 0 ? m_state.loss / m_state.targets : 0};
    m_state.loss = m_state.targets = 0;
    const auto kept = [&point](HeadId head) -> int& { return point.headsKept.at(static_cast<int>(head.layer.kind)); };
    for (const auto head : m_setup.data->info().layout.heads())
        ++kept(head);
    if (const auto* gates = m_setup.gates) {
        point.lambda = gates->lambda(step());
        for (const auto& [head, value] : gates->values(step()))
            kept(head) -= value == 0 ? 1 : 0;
    }
    return points.emplace_back(point);
}

bool Trainer::isSaveDue() const {
    const int every = m_setup.options.saveEvery;
    return Clock::now() - m_savedAt >= saveInterval || (every > 0 && step() % every == 0);
}

void Trainer::save() {
    // An interruption may come while the same step is being saved in the background.
    const std::lock_guard lock(m_saving);
    if (m_ranks.isFirst() && step() != m_savedStep) {
        auto tensors = stateTensors();
        tensors.merge(m_setup.furtherState ? m_setup.furtherState() : NamedTensors());
        writeTrainingState(m_setup.stateFile, m_state, std::move(tensors));
    }
    m_savedStep = step();
}

Steps Trainer::saveInBackground() {
    const std::function<void()> work = [this] { save(); };
    co_yield inBackground(work);
    m_savedAt = Clock::now();
}

void Trainer::stopOnNonFinite() const {
    if (m_setup.model)
        throw std::runtime_error(concat("The loss or its gradient is not finite at step ", step() + 1, '.'));
    throw std::runtime_error(concat(
        "The loss or its gradient is not finite at step ", step() + 1, ". ",
        m_savedStep > 0 ? concat("The last good checkpoint, of step ", m_savedStep, ", is ", m_setup.stateFile.string())
                        : "No checkpoint was saved before that",
        ". Try a lower learning rate (--resume ", m_setup.scalesRates ? "--relative-rate" : "--learning-rate", ")."));
}

} // namespace headscope
