#pragma once

#include "engine/model/backwardrules.h"
#include "engine/model/variant.h"

namespace headscope {

class Dropout;

/// What one residual branch, an attention or a feed-forward, saw and made.
struct BranchTrace {
    const Attention* attention = nullptr;
    const FeedForward* feedForward = nullptr;
    Tensor residual; ///< The stream before the branch.
    Tensor input;    ///< What it reads: the stream, normalised if the norm comes first.
    /// What enters the output projection: the gated heads side by side, or the feed-forward's activations.
    Tensor hidden;
    Tensor output;
    AttentionInputs projected;
    std::shared_ptr<const AttentionPlan> plan;
    /// What the heads' features were multiplied by. Undefined if all were 1.
    Tensor gates;

    bool hasHeads() const { return attention != nullptr && !attention->heads.empty(); }
};

/// Every branch of a pass, in order. Analyses read it, so the forward code knows none of them.
using Tape = std::vector<BranchTrace>;

/// Changes that an analysis makes to branches as they run. Either may be unset.
struct Edits {
    /// May change `projected`, before the heads attend.
    std::function<void(BranchTrace&)> projected;
    /// May change `hidden`, after any gates.
    std::function<void(BranchTrace&)> hidden;
};

/// What varies from one run of the model to the next.
struct Pass {
    const Variant& variant;
    /// Checked before each layer.
    Cancellation cancellation;
    Tape* tape = nullptr;
    /// Lets autograd differentiate with respect to activations.
    bool tracksGradients = false;
    BackwardRules rules{};
    /// Set in training, even at a rate of zero.
    Dropout* dropout = nullptr;
    /// Otherwise a classifier's last layer may run, and be taped, for the pooled tokens alone.
    bool tapesEveryToken = true;
    /// An analysis keeps only each layer's input, and runs the layer again when it needs its tape.
    bool recomputesLayers = false;
    const Edits* edits = nullptr;
};

} // namespace headscope
