#pragma once

#include "engine/task/bleu.h"
#include "engine/task/chrf.h"
#include "engine/task/labelcounts.h"

namespace headscope {

/// What a model made of one example, in parts that add up to the metrics.
struct Outcome {
    std::string output;
    /// One label, or each target token. The next four are sums over them.
    int predictions = 0;
    int correct = 0;
    double loss = 0;
    /// From the dense model.
    int disagreements = 0;
    double divergence = 0;

    LabelPair labels;
    /// A translation, or the one label predicted.
    std::vector<std::int64_t> tokens;
    bool wasCapped = false;
    BleuCounts bleu;
    ChrfCounts chrf;
    /// A prompt contrast's: the right answer's log-probability minus the wrong one's.
    double logitDifference = 0;
    /// A classifier's, of the predicted and of the gold label.
    float confidence = 0;
    float goldProbability = 0;
    /// A prompt contrast's answers, token by token.
    std::string tokenisation;
};

} // namespace headscope
