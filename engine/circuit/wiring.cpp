#include "engine/circuit/wiring.h"

#include "engine/core/errors.h"
#include "engine/model/model.h"

namespace headscope {

void requireOneSum(const Architecture& architecture) {
    if (architecture.hasBothStacks() || architecture.normPlacement != NormPlacement::BeforeBranch)
        throw InputError("Edges need one stream that is the sum of all that was written to it, and ",
                         architecture.family,
                         architecture.hasBothStacks() ? " has two streams" : " normalises it after every branch",
                         ". Path patching (the command 'paths') works on this model.");
}

Wiring::Wiring(const Model& model) : senders{{CircuitNode::Kind::Embedding}}, width(model.architecture.width) {
    const auto& architecture = model.architecture;
    requireOneSum(architecture);
    const auto add = [this](Receiver receiver, std::size_t reach) {
        receivers.push_back(receiver);
        reaches.push_back(static_cast<int>(reach));
    };
    for (const auto& block : model.stackOf(architecture.inputKind()).blocks) {
        const auto earlier = senders.size();
        for (const auto inlet : headInlets)
            for (const auto head : block.selfAttention.heads)
                add({{CircuitNode::Kind::Head, head}, inlet}, earlier);
        for (const auto head : block.selfAttention.heads)
            senders.push_back({CircuitNode::Kind::Head, head});
        const CircuitNode feedForward{CircuitNode::Kind::FeedForward, {block.selfAttention.id}};
        add({feedForward}, architecture.hasParallelBranches ? earlier : senders.size());
        senders.push_back(feedForward);
    }
    add({}, senders.size());
}

std::vector<Wiring::Wire> Wiring::wires() const {
    std::vector<Wire> all;
    for (int receiver = 0; receiver < std::ssize(receivers); ++receiver)
        for (int sender = 0; sender < reaches[receiver]; ++sender)
            all.push_back({receiver, sender});
    return all;
}

double Wiring::bytesPerToken() const {
    // Each sender's change, each receiver's gradient, and what autograd keeps for that.
    return static_cast<double>(sizeof(float) * width * (senders.size() + 2 * receivers.size()));
}

} // namespace headscope
