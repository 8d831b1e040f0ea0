#include "engine/core/evaluation.h"

namespace headscope {

std::string_view metricName(Metric metric) {
    constexpr std::array<std::string_view, 4> names{"accuracy", "bleu", "chrf", "loss"};
    return names.at(static_cast<std::size_t>(metric));
}

std::string_view metricTitle(Metric metric) {
    constexpr std::array<std::string_view, 4> titles{"Accuracy", "BLEU", "chrF", "Loss"};
    return titles.at(static_cast<std::size_t>(metric));
}

int metricDecimals(Metric metric) {
    return metric == Metric::Loss ? 4 : 2;
}

std::vector<Metric> metricsOf(Task task) {
    if (task == Task::Classification)
        return {Metric::Accuracy, Metric::Loss};
    return {Metric::Bleu, Metric::Chrf, Metric::Loss};
}

} // namespace headscope
