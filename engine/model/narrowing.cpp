#include "engine/model/narrowing.h"

#include <ATen/ops/zeros.h>

namespace headscope {

Linear withOutputs(const Linear& linear, const std::vector<std::int64_t>& outputs, Matrix::Use use) {
    const auto indices = indexTensor(outputs, linear.weight.device());
    return {Matrix(linear.weight.dense().index_select(1, indices), use).roundedTo(linear.weight.precision()),
            linear.bias.defined() ? linear.bias.index_select(0, indices) : Tensor()};
}

Linear withInputs(const Linear& linear, const std::vector<std::int64_t>& inputs) {
    const auto rows = linear.weight.dense().index_select(0, indexTensor(inputs, linear.weight.device()));
    return {Matrix(rows, Matrix::Use::Products).roundedTo(linear.weight.precision()), linear.bias};
}

void keepUnits(FeedForward& feedForward, const std::vector<int>& units) {
    const std::vector<std::int64_t> features(units.begin(), units.end());
    feedForward.input = withOutputs(feedForward.input, features);
    if (feedForward.gate)
        feedForward.gate = withOutputs(*feedForward.gate, features);
    feedForward.output = withInputs(feedForward.output, features);
}

void bypass(Block& block, const Architecture& architecture) {
    const auto silence = [&architecture](auto& branch) {
        const auto& weight = branch.output.weight;
        const Matrix zeros(at::zeros({weight.inputs(), weight.outputs()}, weight.device()), Matrix::Use::Products);
        branch.output = {zeros.roundedTo(weight.precision())};
        if (architecture.normPlacement == NormPlacement::AfterResidual)
            branch.norm = {};
    };
    silence(block.selfAttention);
    if (block.crossAttention)
        silence(*block.crossAttention);
    silence(block.feedForward);
}

} // namespace headscope
