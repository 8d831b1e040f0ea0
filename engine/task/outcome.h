#pragma once

#include "engine/task/bleu.h"
#include "engine/task/chrf.h"
#include "engine/task/labelcounts.h"

namespace headscope {

/// Matches, predicted entities and true ones.
using EntityCounts = Counts<3>;

inline double entityF1Score(const EntityCounts& counts) {
    const auto [matches, predicted, gold] = counts.values;
    return matches == 0 ? 0 : 200 * static_cast<double>(matches) / static_cast<double>(predicted + gold);
}

/// What a model made of one example, in parts that add up to the metrics.
struct Outcome {
    std::string output;
    /// One label, or each target token. The next four are sums over them.
    int predictions = 0;
    int correct = 0;
    double loss = 0;
    /// From the dense model. The divergence of a score is its shift, and that of an embedding one less the cosine.
    int disagreements = 0;
    double divergence = 0;

    LabelPair labels;
    /// A translation, or the labels predicted.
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
    /// Of several choices, the right one is the likeliest for each character; or a reply equals the answer.
    bool isRightByLength = false;
    bool isExactMatch = false;
    EntityCounts entities;
    /// Scores or cosines, and the true ones if the data has them.
    std::vector<float> values;
    std::vector<float> trueValues;
};

} // namespace headscope
