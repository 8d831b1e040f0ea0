#pragma once

#include "engine/core/headmask.h"

namespace headscope {

/// What writes to the residual stream, or reads from it.
struct CircuitNode {
    enum class Kind : std::uint8_t { Embedding, Head, FeedForward, Logits };

    Kind kind = Kind::Logits;
    /// Of a feed-forward, only the layer counts.
    HeadId head;

    bool isHead() const { return kind == Kind::Head; }
    /// "embedding", "dec.9.9", "dec.3.mlp" or "logits".
    std::string name() const;
    /// For a drawing: "in", "9.9", "m3" or "out".
    std::string label() const;
    auto operator<=>(const CircuitNode&) const = default;
};

/// The way into a node. Only a head has more than one.
enum class Inlet : std::uint8_t { Stream, Query, Key, Value };

inline constexpr std::array headInlets{Inlet::Query, Inlet::Key, Inlet::Value};

struct Receiver {
    CircuitNode node;
    Inlet inlet = Inlet::Stream;

    /// As in "dec.9.9:q".
    std::string name() const;
    auto operator<=>(const Receiver&) const = default;
};

/// Reads "dec.9.*:q,dec.8.6:kv". A head alone stands for all three inlets, and "logits" for no receiver.
/// Throws InputError.
std::set<Receiver> parseReceivers(std::string_view text, const HeadLayout& layout);

/// Its figures are changes in the logit difference if the receiver alone saw the sender's corrupted output.
struct Edge {
    CircuitNode sender;
    Receiver receiver;
    double estimate = 0;
    std::optional<double> measured;

    /// As in "dec.8.6 → dec.9.9:q".
    std::string name() const;
    double effect() const { return measured.value_or(estimate); }
    bool touches(const CircuitNode& node) const { return sender == node || receiver.node == node; }
};

struct Circuit {
    /// From 0 to 1, from the left and from the top.
    struct Spot {
        double x = 0;
        double y = 0;
    };

    /// The strongest first.
    std::vector<Edge> edges;
    /// Patches every head outside it. Unset where no mask can say that.
    std::optional<HeadMask> mask;

    /// In the order of their strongest edges.
    std::vector<HeadId> heads() const;
    /// Few enough to draw: the strongest, and each node's strongest in and out.
    std::vector<Edge> mainEdges() const;
    /// A column for each layer, with every head near those that it is tied to and the feed-forwards in a row below.
    std::map<CircuitNode, Spot> layOut() const;
    double largestEffect() const;
};

} // namespace headscope
