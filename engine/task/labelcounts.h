#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

/// Classification metrics as scikit-learn defines them, times 100.
namespace headscope {

struct LabelPair {
    int gold = 0;
    int predicted = 0;
    bool operator==(const LabelPair&) const = default;
};

struct LabelCounts {
    struct Label {
        double gold = 0;
        double predicted = 0;
        double correct = 0;
    };
    std::vector<Label> labels;
    double examples = 0;
    double correct = 0;

    LabelCounts& operator+=(LabelPair pair) {
        labels.resize(std::max<std::size_t>(labels.size(), std::max(pair.gold, pair.predicted) + 1));
        const double hit = pair.gold == pair.predicted ? 1 : 0;
        ++labels[pair.gold].gold;
        ++labels[pair.predicted].predicted;
        labels[pair.gold].correct += hit;
        ++examples;
        correct += hit;
        return *this;
    }

    double sumOfProducts(double Label::*first, double Label::*second) const {
        double sum = 0;
        for (const auto& label : labels)
            sum += label.*first * label.*second;
        return sum;
    }
};

inline double accuracyScore(const LabelCounts& counts) {
    return 100 * counts.correct / counts.examples;
}

/// Of the same predictions in a random order.
inline double chanceAccuracy(const LabelCounts& counts) {
    using Label = LabelCounts::Label;
    return 100 * counts.sumOfProducts(&Label::gold, &Label::predicted) / (counts.examples * counts.examples);
}

/// Over the labels that are gold or predicted at least once.
inline double macroF1Score(const LabelCounts& counts) {
    double sum = 0;
    int seen = 0;
    for (const auto& [gold, predicted, correct] : counts.labels) {
        if (gold + predicted > 0) {
            sum += 2 * correct / (gold + predicted);
            ++seen;
        }
    }
    return 100 * sum / seen;
}

/// Zero where either side has only one label.
inline double mccScore(const LabelCounts& counts) {
    using Label = LabelCounts::Label;
    const double square = counts.examples * counts.examples;
    const double spread = (square - counts.sumOfProducts(&Label::gold, &Label::gold)) *
                          (square - counts.sumOfProducts(&Label::predicted, &Label::predicted));
    const double covariance = counts.correct * counts.examples - counts.sumOfProducts(&Label::gold, &Label::predicted);
    return spread > 0 ? 100 * covariance / std::sqrt(spread) : 0;
}

} // namespace headscope
