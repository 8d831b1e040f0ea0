#include "tests/support/trainprobes.h"

#include "engine/model/dropout.h"
#include "engine/train/batchorder.h"
#include "engine/train/hardconcrete.h"

#include <ATen/ops/full.h>
#include <ATen/ops/tensor.h>

namespace headscope::test {

std::vector<float> drawsOfGate(double logOdds, int count) {
    std::vector<float> noise(count);
    for (int key = 0; key < count; ++key)
        noise[key] = hardconcrete::noiseOf(key);
    return toFloats(hardconcrete::draw(at::full({1}, logOdds, at::kFloat), at::tensor(noise)));
}

double openProbabilityOfGate(double logOdds) {
    return hardconcrete::openProbability(at::full({1}, logOdds, at::kFloat)).item<double>();
}

double testValueOfGate(double logOdds) {
    return hardconcrete::testValue(logOdds);
}

std::vector<std::vector<int>> batchesOf(const std::vector<int>& lengths, int batchTokens, int steps) {
    BatchOrder order(lengths, batchTokens, 0);
    std::vector<std::vector<int>> batches(steps);
    // Backwards, since a step's batch must not depend on those asked for before.
    for (int step = steps; step > 0; --step)
        batches[step - 1] = order.batchOf(step);
    return batches;
}

std::pair<double, double> zerosAndMeanAfterDropout(double rate) {
    Dropout dropout(Dropout::makeTable(rate, 0, at::kCPU), {7});
    TokenBatch batch;
    batch.spans = {{0, 1000, 0, 1000}};
    dropout.enter(batch);
    const auto kept = dropout.apply(at::full({1000, 256}, 1, at::kFloat));
    return {kept.eq(0).to(at::kFloat).mean().item<double>(), kept.mean().item<double>()};
}

} // namespace headscope::test
