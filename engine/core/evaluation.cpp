#include "engine/core/evaluation.h"

#include <algorithm>

namespace headscope {
namespace {

struct MetricFacts {
    std::string_view name;
    std::string_view title;
    int decimals;
    bool isLowerBetter;
    double span = 0;
};

const MetricFacts& factsOf(Metric metric) {
    static constexpr std::array<MetricFacts, allMetrics.size()> facts{
        {{"accuracy", "Accuracy", 2, false, 100},
         {"bleu", "BLEU", 2, false},
         {"chrf", "chrF", 2, false},
         {"loss", "Loss", 4, true},
         {"perplexity", "Perplexity", 2, true},
         {"macro_f1", "Macro-F1", 2, false, 100},
         {"mcc", "MCC", 2, false, 200},
         {"agreement", "Agreement with original", 2, false, 100},
         {"kl", "KL to original", 4, true},
         {"logit_difference", "Logit difference", 3, false},
         {"accuracy_norm", "Normalised accuracy", 2, false, 100},
         {"exact_match", "Exact match", 2, false, 100},
         {"entity_f1", "Entity F1", 2, false, 100},
         {"pearson", "Pearson", 4, false, 1},
         {"spearman", "Spearman", 4, false, 1},
         {"ndcg_at_10", "nDCG@10", 4, false, 1},
         {"mrr_at_10", "MRR@10", 4, false, 1},
         {"cosine", "Cosine to original", 4, false, 1},
         {"shift", "Shift from original", 4, true}}};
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

double metricSpan(Metric metric) {
    return factsOf(metric).span;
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
