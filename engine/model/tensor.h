#pragma once

#include "engine/model/kernels/cpukernels.h"

// ATen/ATen.h declares every operator and doubles the time to compile; sources include the few that they call.
#include <ATen/TensorOperators.h>
#include <ATen/core/Tensor.h>

#include <map>
#include <span>
#include <vector>

namespace headscope {

using at::Tensor;
using NamedTensors = std::map<std::string, Tensor>;

/// Neither waits for the work that a GPU has queued, as a plain copy to it would.
Tensor sentTo(at::Device device, const Tensor& tensor);
Tensor indexTensor(const std::vector<std::int64_t>& values, at::Device device);
/// The elements in row-major order.
std::vector<float> toFloats(const Tensor& tensor);
std::vector<std::int64_t> toIndices(const Tensor& tensor);

/// A matrix on the CPU as the kernels take it. An undefined tensor gives no data.
kernels::Rows rowsOf(const Tensor& tensor);

/// The first index of each row's largest value, or -1 where the row has NaN or overflows. It does not wait for a GPU.
Tensor placesOfBest(const Tensor& scores);
/// Throws for a -1, as requireFinite() does.
void requireFound(std::span<const std::int64_t> places);
/// On the host, and checked.
std::vector<std::int64_t> readPlaces(const Tensor& places);
inline std::vector<std::int64_t> bestOfEachRow(const Tensor& scores) {
    return readPlaces(placesOfBest(scores));
}

/// Throws if the model has produced an infinity or a NaN, which must never become a figure.
void requireFinite(const Tensor& tensor);

} // namespace headscope
