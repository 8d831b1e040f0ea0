#include "app/cli/commands.h"
#include "app/cli/engine.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <algorithm>
#include <fmt/core.h>

namespace headscope::cli {
namespace {

Json toJson(const Evaluation& evaluation, const WorkspaceInfo& info, bool compares, double seconds) {
    Json json{{"examples", evaluation.total}, {"task", taskName(info.task)}, {"has_answers", info.hasAnswers}};
    for (const auto& estimate : evaluation.estimates) {
        const std::string name(metricName(estimate.metric));
        json["metrics"][name] = estimate.value;
        if (!compares)
            continue;
        json["baseline"][name] = estimate.baseline;
        json["delta"][name] = estimate.change();
        json["interval"][name] = estimate.interval ? Json{estimate.interval->low, estimate.interval->high} : Json();
        json["p_value"][name] = valueOrNull(estimate.pValue);
    }
    if (const auto& health = evaluation.health) {
        json["length_ratio"] = valueOrNull(health->lengthRatio);
        json["empty_outputs"] = health->empty;
        json["capped_outputs"] = health->capped;
    }
    if (const auto& offer = evaluation.betterLabels)
        json["suggested_labels"] = offer->labels;
    json["notes"] = info.notes;
    if (!evaluation.labelWarning.empty())
        json["notes"].push_back(evaluation.labelWarning);
    json["seconds"] = seconds;
    return json;
}

std::string tableRow(const Estimate& estimate, bool isMasked, std::size_t titleWidth) {
    const int decimals = metricDecimals(estimate.metric);
    auto row = fmt::format("{:<{}} {:>9.{}f}", metricTitle(estimate.metric), titleWidth, estimate.value, decimals);
    if (isMasked)
        row += fmt::format(" {:>9.{}f} {:>+9.{}f}", estimate.baseline, decimals, estimate.change(), decimals);
    if (estimate.interval)
        row += fmt::format(" {:>+10.{}f} to {:<+9.{}f}", estimate.interval->low, decimals, estimate.interval->high,
                           decimals);
    if (estimate.pValue)
        row += fmt::format("{:>9.2g}", *estimate.pValue);
    return row + '\n';
}

std::string toText(const Evaluation& evaluation, double seconds) {
    const bool isMasked = !evaluation.mask.isEmpty();
    const bool hasIntervals = evaluation.total >= fewestExamplesForInterval;
    std::size_t titleWidth = 0;
    for (const auto& estimate : evaluation.estimates)
        titleWidth = std::max(titleWidth, metricTitle(estimate.metric).size());
    std::string text;
    if (isMasked)
        text = fmt::format("{:>{}}{:>10}{:>10}{}\n", "masked", titleWidth + 10, "original", "change",
                           hasIntervals ? fmt::format("{:>19}{:>14}", "95% interval", "p") : "");
    for (const auto& estimate : evaluation.estimates)
        text += tableRow(estimate, isMasked, titleWidth);
    if (const auto& health = evaluation.health)
        text += fmt::format("{}; length ratio {}; {} empty, {} capped\n",
                            evaluation.beam == 1 ? "Greedy search" : concat("Beam ", evaluation.beam),
                            health->lengthRatio ? fmt::format("{:.3f}", *health->lengthRatio) : "n/a", health->empty,
                            health->capped);
    return text +
           fmt::format("Examples: {}; heads off: {}; {:.1f} s\n", evaluation.total, evaluation.mask.count(), seconds);
}

} // namespace

Report runEval(const Arguments& arguments) {
    Engine engine(arguments);
    const auto workspace = engine.open(arguments);
    const auto& info = infoOf(workspace);
    checkOutputFile(arguments, info);
    const auto translates = [](Metric metric) { return metric == Metric::Bleu || metric == Metric::Chrf; };
    if (!arguments.output.empty() && info.task == Task::Translation && info.hasAnswers && !arguments.metrics.empty() &&
        std::ranges::none_of(arguments.metrics, translates))
        throw InputError("These metrics translate nothing, so --outputs would be empty. Add bleu to --metrics.");

    const auto evaluation =
        engine.run<Evaluation>(&Session::evaluate, workspace,
                               EvaluationRequest{arguments.mask(info.layout), arguments.metrics, arguments.decoding});
    if (!evaluation.labelWarning.empty())
        printNote(evaluation.labelWarning);
    if (evaluation.mask.isEmpty() && std::ranges::all_of(evaluation.estimates, comparesWithDense, &Estimate::metric))
        printNote("No head is off (--off), so the dense model is compared with itself.");
    if (!evaluation.mask.isEmpty() && evaluation.total < fewestExamplesForInterval)
        printNote(concat("Intervals and p-values need at least ", fewestExamplesForInterval, " examples."));
    if (!arguments.output.empty()) {
        std::string lines;
        for (const auto& output : evaluation.outputs)
            lines += replaceAll(replaceAll(output, "\r", " "), "\n", " ") + '\n';
        saveText(arguments.output, lines);
    }
    return {toJson(evaluation, info, arguments.off.has_value(), engine.seconds()),
            toText(evaluation, engine.seconds())};
}

} // namespace headscope::cli
