#pragma once

#include "engine/task/bleu.h"
#include "engine/task/chrf.h"

namespace headscope {

/// What a model made of one example, in parts that add up to the metrics.
struct Outcome {
    std::string output;
    bool isCorrect = false;
    /// Summed over `predictions`: one label, or each target token.
    double loss = 0;
    int predictions = 0;

    std::vector<std::int64_t> tokens;
    bool wasCapped = false;
    BleuCounts bleu;
    ChrfCounts chrf;
};

} // namespace headscope
