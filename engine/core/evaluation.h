#pragma once

#include "engine/core/headmask.h"
#include "engine/core/labeloffer.h"

#include <optional>

namespace headscope {

enum class Metric {
    Accuracy,
    Bleu,
    Chrf,
    Loss,
    Perplexity,
    MacroF1,
    Mcc,
    Agreement,
    Kl,
    LogitDifference,
    AccuracyNorm,
    ExactMatch,
    EntityF1,
    Pearson,
    Spearman,
    Ndcg,
    Mrr,
    Cosine,
    Shift
};

inline constexpr std::array allMetrics{
    Metric::Accuracy,   Metric::AccuracyNorm, Metric::ExactMatch,     Metric::MacroF1,
    Metric::EntityF1,   Metric::Mcc,          Metric::Bleu,           Metric::Chrf,
    Metric::Perplexity, Metric::Loss,         Metric::Spearman,       Metric::Pearson,
    Metric::Ndcg,       Metric::Mrr,          Metric::Agreement,      Metric::Kl,
    Metric::Cosine,     Metric::Shift,        Metric::LogitDifference};

/// The spelling in flags and JSON keys, as in "macro_f1".
std::string_view metricName(Metric metric);
/// The spelling for people, as in "Macro-F1" or "KL to original".
std::string_view metricTitle(Metric metric);
int metricDecimals(Metric metric);
bool isLowerBetter(Metric metric);
/// Where a model that is no better than none loses all of it: 100 for a percentage, 1 for a correlation. Zero for a
/// metric that has no such scale.
double metricSpan(Metric metric);
/// These need no answers.
inline bool comparesWithDense(Metric metric) {
    return metric == Metric::Agreement || metric == Metric::Kl || metric == Metric::Cosine || metric == Metric::Shift;
}
/// These judge a text that the model has to write.
inline bool judgesWriting(Metric metric) {
    return metric == Metric::Bleu || metric == Metric::Chrf || metric == Metric::ExactMatch;
}
inline bool isCorrelation(Metric metric) {
    return metric == Metric::Pearson || metric == Metric::Spearman;
}

/// sacreBLEU's tokenisers.
enum class BleuTokenizer { Standard, International, Chinese, Character };

inline constexpr std::array bleuTokenizers{BleuTokenizer::Standard, BleuTokenizer::International,
                                           BleuTokenizer::Chinese, BleuTokenizer::Character};

/// "13a", "intl", "zh" or "char".
std::string_view bleuTokenizerName(BleuTokenizer tokenizer);

/// Fewer examples than this get no interval and no p-value.
inline constexpr int fewestExamplesForInterval = 30;

struct Interval {
    double low = 0;
    double high = 0;
};

/// One metric of the masked model and of the original, on the same examples.
struct Estimate {
    Metric metric = Metric::Accuracy;
    double value = 0;
    double baseline = 0;
    std::optional<Interval> interval; ///< 95%, of the change.
    std::optional<double> pValue;
    /// The same, but it goes on below the bootstrap's floor of 1/1001, as a correction for many tests needs.
    std::optional<double> tailPValue;

    double change() const { return value - baseline; }
};

/// Signs of a translator that has stopped translating, which BLEU alone hides.
struct OutputHealth {
    std::optional<double> lengthRatio; ///< Output words per reference word.
    int empty = 0;
    int capped = 0; ///< Cut off at the limit on new tokens.
};

struct SliceFigures {
    std::string name;
    /// Those of its examples that are done.
    int examples = 0;
    /// Empty while there is nothing to measure.
    std::vector<Estimate> estimates;
};

/// Figures over the first `done` examples of a fixed shuffle.
struct Evaluation {
    HeadMask mask;
    int done = 0;
    int total = 0;
    int beam = 1;
    std::vector<Estimate> estimates;
    int changedOutputs = 0;
    std::optional<OutputHealth> health;
    /// In input order: label names, translations, next tokens or filled-in masks. Filled only when complete.
    std::vector<std::string> outputs;
    /// Says so if the original classifier does no better than chance, or much better under `betterLabels`.
    std::string labelWarning;
    std::optional<LabelOffer> betterLabels;
    /// One for each of the request's slices.
    std::vector<SliceFigures> slices;
    /// Examples of the set that had a part in making the model, and count neither as done nor in the total.
    int leftOut = 0;
    /// Counts the examples that lack a position of the mask's.
    std::string placeWarning;

    bool isComplete() const { return done == total; }
};

/// Null if the metric is not among them.
const Estimate* estimateOf(const std::vector<Estimate>& estimates, Metric metric);

} // namespace headscope
