#include "engine/study/circuitfields.h"

namespace headscope {

// These serve this file alone, but templates find only what shares their arguments' namespace.

static void transfer(const Archive& archive, CircuitNode& node) {
    transferChoice(archive.field("kind"), node.kind, {"embedding", "head", "mlp", "logits"});
    if (node.isHead())
        archive("head", node.head);
    else if (node.kind == CircuitNode::Kind::FeedForward)
        archive("layer", node.head.layer);
}

static void transfer(const Archive& archive, Bars::Bar& bar) {
    archive("name", bar.name)("value", bar.value);
}

static void transfer(const Archive& archive, Excerpt::Look& look) {
    archive("query", look.query)("key", look.key)("weight", look.weight);
}

void transfer(const Archive& archive, PromptFacts& facts) {
    archive("count", facts.count)("source", facts.source)("measure", facts.measure)("warning", facts.warning);
}

void transfer(const Archive& archive, Edge& edge) {
    archive("sender", edge.sender)("receiver", edge.receiver.node);
    transferChoice(archive.field("inlet"), edge.receiver.inlet, {"stream", "q", "k", "v"});
    archive("estimate", edge.estimate)("measured", edge.measured);
}

void transfer(const Archive& archive, Bars& bars) {
    archive("scale", bars.scale)("bars", bars.bars);
}

void transfer(const Archive& archive, Excerpt& excerpt) {
    archive("heading", excerpt.heading)("queries", excerpt.queries)("keys", excerpt.keys);
    archive("looks", excerpt.looks)("peak", excerpt.peak);
    const auto isWithin = [&excerpt](const Excerpt::Look& look) {
        return look.query >= 0 && look.query < std::ssize(excerpt.queries) && look.key >= 0 &&
               look.key < std::ssize(excerpt.keyTokens());
    };
    archive.require(isWithin(excerpt.peak) && std::ranges::all_of(excerpt.looks, isWithin), "look at its own tokens");
}

} // namespace headscope
