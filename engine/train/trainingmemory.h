#pragma once

#include "engine/model/loading/modelbuilder.h"

namespace headscope {

class Workspace;

/// What training so many weights holds at most, besides the open model and the activations.
double bytesToTrain(std::int64_t weights);
/// Throws InputError unless the device has so much free. On the CPU, `sharers` processes need it each.
void requireTrainingMemory(double bytes, at::Device device, int sharers, std::string_view advice);

struct MemoryRequest {
    /// Unset if the weights are frozen.
    std::optional<WeightScope> scope;
    bool isMixed = false;
    /// Zero: as many as suit the memory and the pace, up to a batch.
    int microBatchTokens = 0;
    int batchTokens = 0;
    /// How many are trained. Zero: all of that scope.
    std::int64_t weights = 0;
};

/// Returns the tokens of one pass. Throws InputError, before anything is allocated, if training does not fit.
int planTrainingMemory(const Workspace& data, const MemoryRequest& request);

} // namespace headscope
