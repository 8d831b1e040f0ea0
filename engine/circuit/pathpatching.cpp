#include "engine/circuit/pathpatching.h"

#include "engine/circuit/headwise.h"
#include "engine/model/block.h"

namespace headscope {
namespace {

/// By layer, [tokens, features]: true where a head of the mask is patched.
std::map<LayerId, Tensor> chosenFeatures(const TwinRuns& runs, const HeadMask& heads) {
    const auto placed = rowsAt(heads.places(), runs.batch.sources, runs.batch.model);
    std::map<LayerId, Tensor> chosen;
    for (const auto head : heads.offHeads()) {
        const auto& branch = runs.clean.of(head.layer);
        auto& features = chosen[head.layer];
        if (!features.defined())
            features = branch.hidden.new_zeros(branch.hidden.sizes(), at::kBool);
        const auto own = features.unflatten(1, {std::ssize(branch.attention->heads), -1})
                             .select(1, indexOf(head, *branch.attention));
        placed.contains(head) ? own.copy_(placed.at(head)) : own.fill_(true);
    }
    return chosen;
}

/// The encoder's come first, and a block's cross-attention before the next block.
LayerId earliestOf(const std::vector<LayerId>& layers) {
    return std::ranges::min(layers, {},
                            [](LayerId layer) { return std::pair(layer.kind != AttentionKind::Encoder, layer.index); });
}

/// A stack's pass with the senders patched and every other head held. No head attends in it.
struct Relay {
    /// With `rows`, only those tokens are computed.
    Relay(const TwinRuns& runs, const Path& path, AttentionKind kind, const Tensor& rows = {}) {
        const auto pass = runs.pass();
        const auto chosen = chosenFeatures(runs, path.senders);
        const auto own = [&rows](const Tensor& all) { return rows.defined() ? all.index_select(0, rows) : all; };
        const auto branches = runs.clean.branchesOf(kind);
        auto x = own(branches.front().residual);
        Tensor blockInput;
        bool isClean = true;
        for (const auto& branch : branches) {
            runs.cancellation.check();
            auto output = own(branch.output);
            if (const auto* attention = branch.attention) {
                const auto layer = attention->id;
                streams[layer] = x;
                blockInput = layer.kind == AttentionKind::Cross ? blockInput : x;
                if (chosen.contains(layer)) {
                    output = outputOf(*attention,
                                      own(runs.corrupted.of(layer).hidden.where(chosen.at(layer), branch.hidden)));
                    isClean = false;
                }
            } else if (!isClean && !path.holdsFeedForwards) {
                output =
                    outputOf(*branch.feedForward, openFeedForward(*branch.feedForward, x, blockInput, pass).hidden);
            }
            x = normaliseSum(x + output, branch.attention ? branch.attention->norm : branch.feedForward->norm, pass);
        }
        states = runs.batch.model.stackOf(kind).finalNorm.forward(x);
    }

    /// What each attention reads.
    std::map<LayerId, Tensor> streams;
    Tensor states;
};

/// What each layer's heads would be given if they read that stream, and cross-attention that output of the encoder.
using Offers = std::map<LayerId, AttentionInputs>;

AttentionInputs offerFrom(const TwinRuns& runs, LayerId layer, const Tensor& stream, const Tensor& encoded) {
    const auto& attention = *runs.clean.of(layer).attention;
    const bool normComesFirst = runs.batch.model.architecture.normPlacement == NormPlacement::BeforeBranch;
    return withoutGroups(projectHeads(attention, normComesFirst ? attention.norm.forward(stream) : stream,
                                      layer.kind == AttentionKind::Cross ? attention.source.forward(encoded) : Tensor(),
                                      runs.pass()));
}

Tensor deliver(const TwinRuns& runs, Offers offers, const std::set<Receiver>& receivers) {
    const auto replace = [&](BranchTrace& branch) {
        const auto offer = offers.find(branch.attention->id);
        if (offer == offers.end())
            return;
        auto& inputs = branch.projected = withoutGroups(branch.projected);
        for (const auto& [node, inlet] : receivers) {
            if (node.head.layer != offer->first)
                continue;
            const auto first = indexOf(node.head, *branch.attention) * inputs.headSize();
            auto& input = inputAt(inputs, inlet);
            input = input.slice_scatter(inputAt(offer->second, inlet).narrow(1, first, inputs.headSize()), 1, first,
                                        first + inputs.headSize());
        }
    };
    std::vector<LayerId> layers;
    for (const auto& [layer, offer] : offers)
        layers.push_back(layer);
    return runs.effectsFrom(earliestOf(layers), {.projected = replace});
}

/// [tokens, width]: the sender's corrupted output less its clean one.
Tensor changeIn(const TwinRuns& runs, const CircuitNode& sender) {
    const auto layer = sender.head.layer;
    if (sender.kind == CircuitNode::Kind::Embedding)
        return runs.corrupted.tape.front().residual - runs.clean.tape.front().residual;
    if (!sender.isHead())
        return runs.corrupted.feedForwardOf(layer).output - runs.clean.feedForwardOf(layer).output;
    const auto& branch = runs.clean.of(layer);
    return changeByHead(*branch.attention, runs.corrupted.of(layer).hidden,
                        branch.hidden)[indexOf(sender.head, *branch.attention)];
}

} // namespace

Tensor patchHeads(const TwinRuns& runs, const HeadMask& heads) {
    const auto chosen = chosenFeatures(runs, heads);
    std::vector<LayerId> layers;
    layers.reserve(chosen.size());
    for (const auto& [layer, features] : chosen)
        layers.push_back(layer);
    const auto replace = [&](BranchTrace& branch) {
        if (const auto* attention = branch.attention; attention && chosen.contains(attention->id))
            branch.hidden = runs.corrupted.of(attention->id).hidden.where(chosen.at(attention->id), branch.hidden);
    };
    return layers.empty() ? runs.clean.differences * 0 : runs.effectsFrom(earliestOf(layers), {.hidden = replace});
}

Tensor patchPath(const TwinRuns& runs, const Path& path) {
    const auto& architecture = runs.batch.model.architecture;
    const auto lastKind = runs.batch.outputKind();
    if (path.receivers.empty())
        return runs.effects(Relay(runs, path, lastKind, runs.batch.answerRows).states);
    Relay relay(runs, path, architecture.inputKind());
    if (architecture.hasBothStacks())
        relay.streams.merge(Relay(runs, path, lastKind).streams);
    Offers offers;
    for (const auto& receiver : path.receivers)
        if (const auto layer = receiver.node.head.layer; !offers.contains(layer))
            offers[layer] = offerFrom(runs, layer, relay.streams.at(layer), relay.states);
    return deliver(runs, std::move(offers), path.receivers);
}

Tensor patchEdge(const TwinRuns& runs, const Edge& edge) {
    const auto& model = runs.batch.model;
    const auto change = changeIn(runs, edge.sender);
    const auto& node = edge.receiver.node;
    const auto layer = node.head.layer;
    if (node.kind == CircuitNode::Kind::Logits) {
        const auto& last = runs.clean.tape.back();
        return runs.effects(model.stackOf(model.architecture.inputKind())
                                .finalNorm.forward(runs.batch.atAnswers(last.residual + last.output + change)));
    }
    const auto blockInput = runs.clean.of(layer).residual + change;
    if (node.isHead())
        return deliver(runs, {{layer, offerFrom(runs, layer, blockInput, {})}}, {edge.receiver});
    const auto& receiving = runs.clean.feedForwardOf(layer);
    const auto hidden =
        openFeedForward(*receiving.feedForward, receiving.residual + change, blockInput, runs.pass()).hidden;
    const auto replace = [&](BranchTrace& branch) {
        if (branch.feedForward == receiving.feedForward)
            branch.hidden = hidden;
    };
    return runs.effectsFrom(layer, {.hidden = replace});
}

} // namespace headscope
