#include "engine/core/circuits/circuit.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace headscope {
namespace {

constexpr std::string_view inletLetters = " qkv";

int depthOf(const CircuitNode& node) {
    return node.kind == CircuitNode::Kind::Embedding ? -1
           : node.kind == CircuitNode::Kind::Logits  ? std::numeric_limits<int>::max()
                                                     : node.head.layer.index;
}

/// The mean height of the heads that it is tied to, by the edges' strength.
double pullOn(const CircuitNode& node, const std::vector<Edge>& edges,
              const std::map<CircuitNode, Circuit::Spot>& spots) {
    double sum = 0, weights = 0;
    for (const auto& edge : edges) {
        if (const auto& other = edge.sender == node ? edge.receiver.node : edge.sender;
            edge.touches(node) && other.isHead()) {
            sum += std::abs(edge.effect()) * spots.at(other).y;
            weights += std::abs(edge.effect());
        }
    }
    return weights > 0 ? sum / weights : spots.at(node).y;
}

} // namespace

std::string CircuitNode::name() const {
    return kind == Kind::Embedding ? "embedding"
           : kind == Kind::Logits  ? "logits"
           : isHead()              ? head.name()
                                   : head.layer.name() + ".mlp";
}

std::string CircuitNode::label() const {
    return kind == Kind::Embedding ? "in"
           : kind == Kind::Logits  ? "out"
           : isHead()              ? concat(head.layer.index, '.', head.index)
                                   : concat('m', head.layer.index);
}

std::string Receiver::name() const {
    return inlet == Inlet::Stream ? node.name() : concat(node.name(), ':', inletLetters.at(static_cast<int>(inlet)));
}

std::set<Receiver> parseReceivers(std::string_view text, const HeadLayout& layout) {
    std::set<Receiver> receivers;
    const auto items = listedItems(asciiLower(std::string(text)));
    if (items == std::vector<std::string>{"logits"})
        return receivers;
    for (const auto& item : items) {
        const auto parts = split(item, ':');
        const auto letters = parts.size() > 1 ? trimmed(parts.back()) : "qkv";
        if (parts.size() > 2 || letters.empty() || letters.find_first_not_of("qkv") != std::string::npos ||
            item == "logits")
            throw InputError("'", excerpt(item), "' is not a receiver. Write heads with their inputs, as in ",
                             "dec.9.9:q or dec.8.*:kv, or logits alone.");
        for (const auto head : HeadMask::wholeHeads(parts.front(), layout))
            for (const char letter : letters)
                receivers.insert({{CircuitNode::Kind::Head, head}, static_cast<Inlet>(inletLetters.find(letter))});
    }
    return receivers;
}

std::string Edge::name() const {
    return sender.name() + " → " + receiver.name();
}

std::vector<HeadId> Circuit::heads() const {
    std::vector<HeadId> heads;
    for (const auto& edge : edges)
        for (const auto& node : {edge.sender, edge.receiver.node})
            if (node.isHead() && std::ranges::count(heads, node.head) == 0)
                heads.push_back(node.head);
    return heads;
}

std::vector<Edge> Circuit::mainEdges() const {
    constexpr std::size_t strongest = 40;
    std::vector<Edge> main;
    std::set<CircuitNode> senders, receivers;
    for (const auto& edge : edges) {
        const bool isFirstOut = senders.insert(edge.sender).second;
        if (receivers.insert(edge.receiver.node).second || isFirstOut || main.size() < strongest)
            main.push_back(edge);
    }
    return main;
}

std::map<CircuitNode, Circuit::Spot> Circuit::layOut() const {
    constexpr int rounds = 4;
    constexpr double headsEnd = 0.86;
    std::map<CircuitNode, Spot> spots;
    for (const auto& edge : edges)
        for (const auto& node : {edge.sender, edge.receiver.node})
            spots[node].y = node.kind == CircuitNode::Kind::FeedForward ? 1 : headsEnd / 2;
    std::map<int, std::vector<CircuitNode>> columns;
    for (const auto& [node, spot] : spots)
        if (auto& heads = columns[depthOf(node)]; node.isHead())
            heads.push_back(node);
    for (auto& [node, spot] : spots)
        spot.x = static_cast<double>(std::distance(columns.begin(), columns.find(depthOf(node)))) /
                 static_cast<double>(std::max<std::size_t>(1, columns.size() - 1));
    for (int round = 0; round < rounds; ++round) {
        for (int column = 0; auto& [depth, heads] : columns) {
            std::map<CircuitNode, double> pulls;
            for (const auto& node : heads)
                pulls[node] = pullOn(node, edges, spots);
            std::ranges::stable_sort(heads, {}, [&pulls](const CircuitNode& node) { return pulls.at(node); });
            // Staggered, so that an edge does not run through the heads of the columns between its ends.
            double row = 0.2 + 0.3 * (column++ % 3);
            for (const auto& node : heads)
                spots[node].y = headsEnd * row++ / static_cast<double>(heads.size());
        }
    }
    return spots;
}

double Circuit::largestEffect() const {
    double largest = std::numeric_limits<double>::min();
    for (const auto& edge : edges)
        largest = std::max(largest, std::abs(edge.effect()));
    return largest;
}

} // namespace headscope
