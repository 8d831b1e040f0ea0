#include "app/cli/commands.h"
#include "app/cli/engine.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"
#include "engine/core/strings.h"

#include <fmt/core.h>

namespace headscope::cli {
namespace {

Json toJson(const Evaluation& evaluation, bool compares, double seconds) {
    Json json{{"examples", evaluation.total}};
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
    json["seconds"] = seconds;
    return json;
}

std::string tableRow(const Estimate& estimate, bool isMasked) {
    const int decimals = metricDecimals(estimate.metric);
    auto row = fmt::format("{:<9}{:>9.{}f}", metricTitle(estimate.metric), estimate.value, decimals);
    if (isMasked)
        row += fmt::format("{:>10.{}f}{:>+10.{}f}", estimate.baseline, decimals, estimate.change(), decimals);
    if (estimate.interval && estimate.pValue)
        row += fmt::format("{:>+11.{}f} to {:<+9.{}f}{:>9.2g}", estimate.interval->low, decimals,
                           estimate.interval->high, decimals, *estimate.pValue);
    return row + '\n';
}

std::string toText(const Evaluation& evaluation, double seconds) {
    const bool isMasked = !evaluation.mask.isEmpty();
    const bool hasIntervals = evaluation.total >= fewestExamplesForInterval;
    std::string text;
    if (isMasked)
        text = fmt::format("{:>18}{:>10}{:>10}{}\n", "masked", "original", "change",
                           hasIntervals ? fmt::format("{:>19}{:>14}", "95% interval", "p") : "");
    for (const auto& estimate : evaluation.estimates)
        text += tableRow(estimate, isMasked);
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
    if (!arguments.output.empty() && info.task == Task::Translation && arguments.metrics == std::vector{Metric::Loss})
        throw InputError("--metrics loss translates nothing, so --outputs would be empty. Add bleu to --metrics.");

    const auto evaluation =
        engine.run<Evaluation>(&Session::evaluate, workspace,
                               EvaluationRequest{HeadMask::parse(arguments.off.value_or(""), info.layout),
                                                 arguments.metrics, arguments.decoding});
    if (!evaluation.mask.isEmpty() && evaluation.total < fewestExamplesForInterval)
        printNote(concat("Intervals and p-values need at least ", fewestExamplesForInterval, " examples."));
    if (!arguments.output.empty()) {
        std::string lines;
        for (const auto& output : evaluation.outputs)
            lines += replaceAll(output, "\n", " ") + '\n';
        saveText(arguments.output, lines);
    }
    return {toJson(evaluation, arguments.off.has_value(), engine.seconds()), toText(evaluation, engine.seconds())};
}

} // namespace headscope::cli
