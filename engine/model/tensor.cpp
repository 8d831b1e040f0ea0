#include "engine/model/tensor.h"

#include <ATen/Parallel.h>
#include <ATen/ops/tensor.h>

namespace headscope {
namespace {

template <typename Element>
std::vector<Element> toVector(const Tensor& tensor) {
    const auto dense = tensor.detach().to(at::kCPU, c10::CppTypeToScalarType<Element>::value).contiguous();
    const auto* first = dense.template const_data_ptr<Element>();
    return {first, first + dense.numel()};
}

[[noreturn]] void refuseNonFinite() {
    throw std::runtime_error("The model produced a value that is not finite. Its weights may be damaged. If it was "
                             "opened in fp16, it overflows that: use bf16 or fp32.");
}

} // namespace

Tensor sentTo(at::Device device, const Tensor& tensor) {
    return device.is_cpu() ? tensor : tensor.pin_memory().to(device, tensor.scalar_type(), /*non_blocking=*/true);
}

Tensor indexTensor(const std::vector<std::int64_t>& values, at::Device device) {
    return sentTo(device, at::tensor(values, at::kLong));
}

std::vector<float> toFloats(const Tensor& tensor) {
    return toVector<float>(tensor);
}

std::vector<std::int64_t> toIndices(const Tensor& tensor) {
    return toVector<std::int64_t>(tensor);
}

kernels::Rows rowsOf(const Tensor& tensor) {
    if (!tensor.defined())
        return {};
    TORCH_CHECK(tensor.is_cpu() && (tensor.stride(-1) == 1 || tensor.size(-1) == 1), "kernels need contiguous rows");
    return {tensor.const_data_ptr<float>(), tensor.stride(0)};
}

Tensor placesOfBest(const Tensor& scores) {
    if (!scores.is_cpu()) {
        const auto [largest, places] = scores.max(1);
        return places.masked_fill((largest < INFINITY).logical_not(), -1);
    }
    auto places = scores.new_empty({scores.size(0)}, at::kLong);
    auto* best = places.mutable_data_ptr<std::int64_t>();
    const auto rows = rowsOf(scores);
    at::parallel_for(0, scores.size(0), 1, [&, width = scores.size(1)](std::int64_t begin, std::int64_t end) {
        for (auto row = begin; row < end; ++row)
            best[row] = kernels::argmax(rows[row], width);
    });
    return places;
}

void requireFound(std::span<const std::int64_t> places) {
    if (std::ranges::count(places, -1) > 0)
        refuseNonFinite();
}

std::vector<std::int64_t> readPlaces(const Tensor& places) {
    auto indices = toIndices(places);
    requireFound(indices);
    return indices;
}

void requireFinite(const Tensor& tensor) {
    if (!std::isfinite(tensor.detach().sum(at::kFloat).item<float>()))
        refuseNonFinite();
}

} // namespace headscope
