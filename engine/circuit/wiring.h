#pragma once

#include "engine/core/circuits/circuit.h"

namespace headscope {

struct Architecture;
struct Model;

/// Throws InputError unless it has a single stack whose norms come first.
void requireOneSum(const Architecture& architecture);

/// Every edge of such a model, in which the stream is the sum of all that was written before.
struct Wiring {
    /// An edge, by the indices of its ends.
    struct Wire {
        int receiver = 0;
        int sender = 0;
    };

    explicit Wiring(const Model& model);

    /// By receiver, then by sender.
    std::vector<Wire> wires() const;
    Edge edgeOf(Wire wire) const { return {senders[wire.sender], receivers[wire.receiver]}; }
    /// What the passes over it hold for each token, beside the recordings.
    double bytesPerToken() const;

    /// In the order of a pass: the embedding, then each layer's heads and its feed-forward.
    std::vector<CircuitNode> senders;
    /// Each layer's queries, keys, values and feed-forward, and last the logits.
    std::vector<Receiver> receivers;
    /// For each receiver, how many of the first senders it reads.
    std::vector<int> reaches;
    int width = 0;
};

} // namespace headscope
