#include "engine/export/qualitytext.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/export/markup.h"

#include <algorithm>
#include <iomanip>

namespace headscope {
namespace {

std::string tableRow(const Estimate& estimate, bool isFlattered) {
    const auto digits = std::setprecision(metricDecimals(estimate.metric));
    const auto change = [&digits](double value) { return concat(std::fixed, std::showpos, digits, value); };
    const auto& interval = estimate.interval;
    return concat(std::fixed, digits, "| ", metricTitle(estimate.metric), isFlattered ? " (not held out)" : "", " | ",
                  estimate.value, " | ", estimate.baseline, " | ", change(estimate.change()), " | ",
                  interval ? concat(change(interval->low), " to ", change(interval->high)) : "n/a", " |\n");
}

std::string describeFiles(const DataOptions& data) {
    std::vector<std::string> references;
    references.reserve(data.references.size());
    for (const auto& path : data.references)
        references.push_back(markdownText(path.filename().string()));
    return markdownText(data.path.filename().string()) +
           (references.empty() ? "" : " against " + join(references, ", "));
}

const char* whatWasMeasured(const ExportRequest& request) {
    if (request.isInt8)
        return "in Headscope's int8, which rounds as this graph does";
    return isConverted(request.format) ? "in Headscope, on the checkpoint from which this was converted"
                                       : "on these files as reloaded";
}

/// What someone needs to repeat the figures.
std::string describeSettings(const Evaluation& evaluation, const ExportRequest& request, const WorkspaceInfo& info) {
    const auto& open = info.request;
    std::vector<std::string> settings{concat(
        info.precision == Precision::Fp32 ? "arithmetic in " : "matrix products in ", precisionName(info.precision))};
    if (request.isInt8)
        settings.front() += " for the source";
    if (!open.prefix.empty())
        settings.push_back(concat("the prefix \"", markdownText(open.prefix), '"'));
    if (const auto& options = open.modelOptions; !options.targetLanguage.empty())
        settings.push_back(markdownText(concat("from ", options.sourceLanguage, " into ", options.targetLanguage)));
    if (!open.data.labels.empty())
        settings.push_back("outputs read as " + markdownText(join(open.data.labels, ", ")));
    if (open.maxLength > 0)
        settings.push_back(concat("inputs cut to ", open.maxLength, " tokens"));
    if (open.startToken != StartToken::AsTokenizer)
        settings.emplace_back(open.startToken == StartToken::Add ? "with the start token" : "without the start token");
    if (info.usesChatTemplate)
        settings.emplace_back("with the chat template");
    if (info.usesChatTemplate && open.chat.system)
        settings.push_back(concat("the system message \"", markdownText(*open.chat.system), '"'));
    if (info.task->hasMessages)
        settings.emplace_back(open.data.task == DataTask::Text ? "loss on all tokens" : "loss on the answers");
    if (info.picks())
        settings.emplace_back(open.data.task == DataTask::Letters ? "choices by letter" : "choices by their text");
    if (const auto& file = open.data.shotsFrom; open.data.shots > 0 && info.task->hasChoices)
        settings.push_back(
            concat(open.data.shots, " shots", file.empty() ? "" : " from " + markdownText(file.filename().string())));
    if (info.task->decodes || std::ranges::any_of(evaluation.estimates, judgesWriting, &Estimate::metric))
        settings.push_back(concat(evaluation.beam == 1 ? "greedy search" : concat("beam ", evaluation.beam),
                                  " for at most ", request.decoding.maxNewTokens, " new tokens"));
    if (std::ranges::count(evaluation.estimates, Metric::Bleu, &Estimate::metric) > 0)
        settings.push_back(concat("sacreBLEU's ", bleuTokenizerName(info.bleuTokenizer), " tokeniser"));
    return join(settings, "; ");
}

} // namespace

std::string describeQuality(const std::optional<Evaluation>& evaluation, const ExportRequest& request,
                            const WorkspaceInfo& info) {
    if (!evaluation || evaluation->estimates.empty())
        return "Quality was not measured. Test this model on your own data before you rely on it.\n";
    auto text = concat("Measured ", whatWasMeasured(request), ", beside the source, on ", evaluation->total,
                       " examples of ", describeFiles(info.request.data), ". ",
                       request.dataChoseMask
                           ? "**These examples are not held out: they had, or may have had, a part in choosing the "
                             "heads or fitting the weights, so the figures may flatter the model.**"
                           : "They were held out: they had no part in this export's choice of heads or in its weights.",
                       "\n\n| Metric | This model | Source | Change | 95% interval of the change |\n"
                       "|---|--:|--:|--:|--:|\n");
    for (const auto& estimate : evaluation->estimates)
        text += tableRow(estimate, request.dataChoseMask);
    text += concat("\nSettings: ", describeSettings(*evaluation, request, info), ".\n");
    for (const auto& caveat : info.caveats)
        if (caveat != info.oneClassWarning)
            text += markdownText(caveat) + '\n';
    if (evaluation->total < fewestExamplesForInterval)
        text += concat("Intervals need at least ", fewestExamplesForInterval, " examples.\n");
    if (!info.layout.removedHeads().empty() || isAnyNarrowed(info.widths))
        text += "The source was pruned before, so the change is that of this export alone. That pruning may have used "
                "these examples.\n";
    return text;
}

} // namespace headscope
