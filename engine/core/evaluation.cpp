#include "engine/core/evaluation.h"

#include <algorithm>

namespace headscope {
namespace {

struct MetricFacts {
    std::string_view name;
    std::string_view title;
    int decimals;
    bool isLowerBetter;
};

const MetricFacts& factsOf(Metric metric) {
    static constexpr std::array<MetricFacts, allMetrics.size()> facts{
        {{"accuracy", "Accuracy", 2, false},
         {"bleu", "BLEU", 2, false},
         {"chrf", "chrF", 2, false},
         {"loss", "Loss", 4, true},
         {"perplexity", "Perplexity", 2, true},
         {"macro_f1", "Macro-F1", 2, false},
         {"mcc", "MCC", 2, false},
         {"agreement", "Agreement with dense", 2, false},
         {"kl", "KL to dense", 4, true},
         {"logit_difference", "Logit difference", 3, false}}};
    return facts.at(static_cast<std::size_t>(metric));
}

} // namespace

std::string_view metricName(Metric metric) {
    return factsOf(metric).name;
}

std::string_view metricTitle(Metric metric) {
    return factsOf(metric).title;
}

int metricDecimals(Metric metric) {
    return factsOf(metric).decimals;
}

bool isLowerBetter(Metric metric) {
    return factsOf(metric).isLowerBetter;
}

std::string_view bleuTokenizerName(BleuTokenizer tokenizer) {
    constexpr std::array<std::string_view, bleuTokenizers.size()> names{"13a", "intl", "zh", "char"};
    return names.at(static_cast<std::size_t>(tokenizer));
}

const Estimate* estimateOf(const std::vector<Estimate>& estimates, Metric metric) {
    const auto found = std::ranges::find(estimates, metric, &Estimate::metric);
    return found == estimates.end() ? nullptr : &*found;
}

} // namespace headscope
