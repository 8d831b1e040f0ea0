#pragma once

#include "engine/io/files.h"
#include "engine/model/tensor.h"
#include "engine/train/training.h"

namespace headscope {

/// What a training checkpoint holds besides tensors.
struct TrainingState {
    TrainingHistory history;
    /// Another number would round the gradients' sums differently.
    int microBatchTokens = 0;
    /// Since the history's last point.
    double loss = 0;
    double targets = 0;
};

/// One file, replaced atomically.
void writeTrainingState(const fs::path& path, const TrainingState& state, NamedTensors tensors);
/// readTensorFile() reads the tensors. Throws InputError if it is damaged or newer.
TrainingState readTrainingState(const fs::path& path);

} // namespace headscope
