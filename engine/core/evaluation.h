#pragma once

#include "engine/core/headmask.h"

#include <optional>

namespace headscope {

enum class Task { Classification, Translation };
enum class Metric { Accuracy, Bleu, Chrf, Loss };

/// The spelling in flags and JSON keys: "accuracy", "bleu", "chrf", "loss".
std::string_view metricName(Metric metric);
/// The spelling for people: "Accuracy", "BLEU", "chrF", "Loss".
std::string_view metricTitle(Metric metric);
int metricDecimals(Metric metric);
/// The task's metrics, the main one first.
std::vector<Metric> metricsOf(Task task);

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

    double change() const { return value - baseline; }
};

/// Signs of a translator that has stopped translating, which BLEU alone hides.
struct OutputHealth {
    std::optional<double> lengthRatio; ///< Output words per reference word.
    int empty = 0;
    int capped = 0; ///< Cut off at the limit on new tokens.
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
    /// Label names or translations in input order. Filled only when complete.
    std::vector<std::string> outputs;

    bool isComplete() const { return done == total; }
};

} // namespace headscope
