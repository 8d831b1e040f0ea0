#include "engine/train/gates.h"

#include "engine/core/hashing.h"
#include "engine/train/hardconcrete.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>

namespace headscope {
namespace {

/// Voita et al. start half open, which costs a converged model thousands of steps to recover from.
constexpr double firstLogOdds = 3;
/// Beyond this a gate's gradient is too rare for it ever to come back.
constexpr double largestLogOdds = 6;
/// A gate below this is on its way to closing. With a target, that many never fall below it.
constexpr float closingLogOdds = 1;
/// The default rate lets a gate move by this much in all.
constexpr double defaultTravel = 60;

// The controller is proportional and integral, on the logarithm of a head's price in nats per token.
constexpr double firstPrice = 1e-3;
constexpr double lowestPrice = 1e-7;
constexpr double highestPrice = 100;
constexpr double proportionalGain = 8;
/// Of the learning steps, those in which the scheduled count falls.
constexpr double rampShare = 0.8;

double sigmoid(double value) {
    return 1 / (1 + std::exp(-value));
}

std::vector<std::int64_t> descendingOrderOf(const std::vector<float>& values) {
    std::vector<std::int64_t> order(values.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&values](std::int64_t index) { return values[index]; });
    return order;
}

} // namespace

Gates::Gates(const GatesRequest& request, int learningSteps, const Model& model, std::uint64_t seed)
    : m_layout(model.architecture.headLayout()),
      m_heads(request.target.isControl() ? std::vector<HeadId>() : gatedHeads(request, m_layout)), m_off(request.off),
      m_lambda(request.target.lambda), m_wanted(request.target.heads), m_openAtStart(openAtStart(request, m_layout)),
      m_learningSteps(m_heads.empty() ? 0 : learningSteps),
      m_learningRate(request.gateLearningRate.value_or(std::clamp(defaultTravel / learningSteps, 0.005, 0.5))),
      m_drawsPerBatch(request.drawsPerBatch), m_seed(hashOfText("gates", seed)),
      m_optimiser({{"log_odds", at::full({std::ssize(m_heads)}, firstLogOdds, at::kFloat)}}),
      m_logPrice(at::full({1}, std::log(firstPrice), at::kFloat)),
      m_closedAt(at::full({std::ssize(m_heads)}, 0, at::kFloat)) {
    const auto kinds = gatedKinds(request, m_layout);
    for (const auto kind : kinds)
        m_modules += m_layout.layerCount(kind);
    for (const auto head : request.locked)
        if (m_wanted && kinds.contains(head.layer.kind))
            --*m_wanted;
}

void Gates::close(const std::set<HeadId>& heads) {
    for (std::size_t index = 0; index < m_heads.size(); ++index)
        if (heads.contains(m_heads[index]))
            logOdds().mutable_data_ptr<float>()[index] = -largestLogOdds;
}

Tensor Gates::noise(const std::vector<std::uint64_t>& exampleKeys, int step) const {
    std::vector<float> values;
    for (const auto exampleKey : exampleKeys) {
        const auto key = scrambled(m_seed ^ (m_drawsPerBatch ? step : exampleKey));
        for (std::size_t head = 0; head < m_heads.size(); ++head)
            values.push_back(hardconcrete::noiseOf(key + head));
    }
    return at::tensor(values).view({std::ssize(exampleKeys), -1});
}

std::map<LayerId, Tensor> Gates::draw(const ForcedBatch& batch, const std::vector<std::uint64_t>& exampleKeys,
                                      int step) const {
    // A column for each head of the model, and a row for each sentence unless all have the same.
    const auto heads = m_layout.heads();
    const auto columnOf = [&heads](HeadId head) { return std::ranges::find(heads, head) - heads.begin(); };
    auto table = at::full({1, std::ssize(heads)}, 1, at::kFloat);
    std::set<LayerId> gatedLayers;
    for (const auto& [head, value] : values(step - 1)) {
        table[0][columnOf(head)] = value;
        gatedLayers.insert(head.layer);
    }
    const bool isLearning = step <= m_learningSteps;
    if (isLearning) {
        std::vector<std::int64_t> columns;
        for (const auto head : m_heads) {
            columns.push_back(columnOf(head));
            gatedLayers.insert(head.layer);
        }
        table =
            table.expand({std::ssize(exampleKeys), -1})
                .index_copy(1, indexTensor(columns, at::kCPU), hardconcrete::draw(logOdds(), noise(exampleKeys, step)));
    }
    const auto device = batch.model.device();
    table = table.to(device);
    std::map<LayerId, Tensor> features;
    for (const auto layer : gatedLayers) {
        const auto own = m_layout.heads(layer);
        const auto headSize = batch.model.architecture.stackOf(layer.kind).headSize;
        const auto bySentence =
            table.narrow(1, columnOf(own.front()), std::ssize(own)).unsqueeze(2).expand({-1, -1, headSize}).flatten(1);
        features[layer] =
            isLearning
                ? bySentence.index_select(0, indexTensor(batch.queriesOf(layer.kind).sentenceOfEachRow(), device))
                : bySentence;
    }
    return features;
}

double Gates::excess(int step) const {
    // Steeper than the probability, so that gates that hover near open count as whole heads.
    double open = 0;
    for (const float value : toFloats(logOdds().detach()))
        open += sigmoid(2 * value);
    // The first heads are cheap, so they go fast.
    const double left = std::pow(std::max(0.0, 1 - step / (rampShare * m_learningSteps)), 2);
    const double scheduled = *m_wanted + left * (m_openAtStart - *m_wanted);
    return std::log((open + 1) / (scheduled + 1));
}

double Gates::lambda(int step) const {
    if (step >= m_learningSteps)
        return 0;
    if (m_lambda)
        return *m_lambda;
    const double price = std::exp(m_logPrice.item<double>() + proportionalGain * excess(step));
    return m_modules * std::clamp(price, lowestPrice, highestPrice);
}

std::vector<std::int64_t> Gates::penalised() const {
    const auto odds = toFloats(logOdds().detach());
    auto order = descendingOrderOf(odds);
    // Heads of like worth close together, which would overshoot the target. So once all but so many are
    // closing, those go free.
    if (m_wanted && odds.at(order.at(*m_wanted)) < closingLogOdds)
        order.erase(order.begin(), order.begin() + *m_wanted);
    return order;
}

void Gates::update(int step) {
    if (step > m_learningSteps)
        return;
    const auto probabilities =
        hardconcrete::openProbability(logOdds()).index_select(0, indexTensor(penalised(), at::kCPU));
    (probabilities.sum() * (lambda(step - 1) / m_modules)).backward();
    m_optimiser.update(step, m_learningRate);
    logOdds().detach().clamp_(-largestLogOdds, largestLogOdds);
    if (m_wanted) {
        // Momentum would carry them further.
        const auto order = descendingOrderOf(toFloats(logOdds().detach()));
        auto* odds = logOdds().mutable_data_ptr<float>();
        for (const auto index : std::span(order).first(*m_wanted))
            odds[index] = std::max(odds[index], closingLogOdds);
        // The slow part follows over about as many steps as a gate takes to close.
        const double integralGain = proportionalGain * m_learningRate / (2 * firstLogOdds);
        m_logPrice.add_(integralGain * excess(step)).clamp_(std::log(lowestPrice), std::log(highestPrice));
    }
    const auto now = values(step);
    auto* closedAt = m_closedAt.mutable_data_ptr<float>();
    for (std::size_t index = 0; index < m_heads.size(); ++index) {
        const auto value = now.find(m_heads[index]);
        if (value == now.end() || value->second > 0)
            closedAt[index] = 0;
        else if (closedAt[index] == 0)
            closedAt[index] = static_cast<float>(step);
    }
}

std::map<HeadId, float> Gates::values(int step) const {
    const auto odds = toFloats(logOdds().detach());
    const auto order = descendingOrderOf(odds);
    std::map<HeadId, float> values;
    for (const auto head : m_off)
        values[head] = 0;
    for (int place = 0; place < std::ssize(order); ++place) {
        const float own = odds[order[place]];
        const bool stays = m_wanted && step >= m_learningSteps ? place < *m_wanted : own > 0;
        if (const double value = stays ? hardconcrete::testValue(own) : 0; value < 1)
            values[m_heads[order[place]]] = static_cast<float>(value);
    }
    return values;
}

HeadScores Gates::openProbability(int step) const {
    const auto probabilities = toFloats(hardconcrete::openProbability(logOdds().detach()));
    const auto closed = closedAt();
    HeadScores scores;
    for (std::size_t index = 0; index < m_heads.size(); ++index)
        scores.set(m_heads[index],
                   step < m_learningSteps ? probabilities[index] : (closed.contains(m_heads[index]) ? 0.0F : 1.0F));
    return scores;
}

std::map<HeadId, int> Gates::closedAt() const {
    const auto steps = toFloats(m_closedAt);
    std::map<HeadId, int> closed;
    for (std::size_t index = 0; index < m_heads.size(); ++index)
        if (steps[index] > 0)
            closed[m_heads[index]] = static_cast<int>(steps[index]);
    return closed;
}

NamedTensors Gates::state() const {
    auto tensors = m_optimiser.state();
    tensors["log_price"] = m_logPrice;
    tensors["closed_at"] = m_closedAt;
    return tensors;
}

} // namespace headscope
