#include "engine/prune/sensitivity.h"

#include "engine/core/hashing.h"
#include "engine/model/predictions.h"
#include "engine/probe/gradients.h"
#include "engine/probe/numberterms.h"

#include <ATen/ops/cat.h>
#include <ATen/ops/tensor.h>

namespace headscope {
namespace {

/// Only the likeliest outputs count: they are the ones that decoding chooses among.
constexpr std::int64_t outputsProbed = 16;
/// A classifier is all but certain of its training rows, so that a few doubtful ones would decide everything.
constexpr double classifierTemperature = 4;

Pass withGradients(Pass pass) {
    pass.tracksGradients = true;
    return pass;
}

/// A direction in each row's logits, whose covariance is near that of the softmax, diag(p) - pp'. It is scaled to the
/// root of that matrix's trace, which makes it exact for two classes.
Tensor drawDirections(const Tensor& probabilities, const Tensor& signs) {
    const auto scaled = probabilities.sqrt() * signs;
    const auto centred = scaled - probabilities * scaled.sum(1, true);
    const auto trace = (probabilities * (1 - probabilities)).sum(1, true);
    return centred * (trace / centred.square().sum(1, true).clamp_min(1e-30)).sqrt();
}

} // namespace

Tensor randomSigns(const std::vector<std::uint64_t>& keys, std::int64_t columns, at::Device device) {
    std::vector<float> signs;
    signs.reserve(keys.size() * columns);
    for (const auto key : keys)
        for (std::int64_t column = 0; column < columns; ++column)
            signs.push_back((scrambled(key) >> column & 1) == 0 ? 1 : -1);
    return at::tensor(signs).view({std::ssize(keys), columns}).to(device);
}

FisherProbe::FisherProbe(const std::vector<Item>& items, const Pass& pass, std::uint64_t seed)
    : TracedBatch(items, withGradients(pass)) {
    if (model.architecture.task->makesNumbers()) {
        const auto states = predicting.detach().requires_grad_();
        const auto terms = numberTerms(*this, items, logitsOf(model, states));
        m_gradientAtPredictions = gradientsOf(terms, terms.new_ones(terms.sizes()), {states}).front();
        return;
    }
    std::vector<std::uint64_t> keys;
    for (std::size_t item = 0; item < items.size(); ++item)
        for (auto key = hashOf(items[item].source->ids, seed); std::ssize(keys) < ends[item]; ++key)
            keys.push_back(key);
    const auto outputs = std::min(outputsProbed, model.output.weight.outputs());
    const auto chunk = logitRowsPerChunk(model);
    const auto signs = randomSigns(keys, outputs, model.device()).split(chunk);
    const double temperature = model.architecture.task->hasOwnLabels() ? classifierTemperature : 1;
    std::vector<Tensor> gradients;
    for (auto& states : predicting.detach().split(chunk)) {
        pass.cancellation.check();
        // The chosen logits are computed again from their own columns, which spares a backward pass through all.
        const auto [best, ids] = logitsOf(model, states).topk(outputs);
        auto directions = drawDirections((best / temperature).softmax(1), signs[gradients.size()]);
        if (const auto cap = model.architecture.output.softCap)
            directions *= 1 - (best / *cap).square();
        const auto columns = model.output.weight.columns(ids.flatten()).unflatten(0, ids.sizes());
        const auto features = outputFeatures(model, states.requires_grad_());
        gradients.push_back(gradientsOf(features, directions.unsqueeze(1).bmm(columns).squeeze(1), {states}).front());
    }
    m_gradientAtPredictions = at::cat(gradients);
}

std::vector<Tensor> FisherProbe::gradientsAt(const std::vector<Tensor>& tensors) const {
    return gradientsOf(predicting, m_gradientAtPredictions, tensors);
}

} // namespace headscope
