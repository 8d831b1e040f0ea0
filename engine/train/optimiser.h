#pragma once

#include "engine/model/tensor.h"

namespace headscope {

/// Tensors that are being trained, with their gradients and Adam's moments.
class Optimiser {
public:
    /// Takes over the tensors' memory. Tied names stay tied. With `scalesRates`, each tensor's learning rate is
    /// multiplied by the root mean square of its first values: Adam's steps do not depend on a tensor's scale, and the
    /// scales within T5 differ a thousandfold.
    explicit Optimiser(const NamedTensors& initial, bool scalesRates = false);

    /// A backward pass adds to their gradients.
    const NamedTensors& parameters() const { return m_parameters; }
    /// All the gradients, end to end, so that one call clears, clips or sums them.
    const Tensor& gradients() const { return m_gradients; }
    /// Copies that no later step changes.
    NamedTensors snapshot() const;

    /// `step` counts from 1.
    void update(int step, double learningRate);
    /// The tensors that a checkpoint holds, to be written or filled in place.
    NamedTensors state() const;

private:
    struct Entry {
        std::string name;
        Tensor values;
        Tensor mean;
        Tensor meanSquare;
        double rateScale = 1;
    };

    NamedTensors m_parameters;
    std::vector<Entry> m_entries;
    Tensor m_gradients;
};

} // namespace headscope
