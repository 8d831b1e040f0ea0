#include "engine/analyses/evaluate/evaluate.h"

#include "engine/core/wording.h"
#include "engine/study/context.h"
#include "engine/study/fields.h"
#include "engine/study/jsonfigures.h"
#include "engine/task/evaluationjob.h"

#include <fmt/format.h>

namespace headscope {
namespace {

std::vector<Metric> metricsOf(const Evaluation& evaluation) {
    std::vector<Metric> metrics(evaluation.estimates.size());
    std::ranges::transform(evaluation.estimates, metrics.begin(), &Estimate::metric);
    return metrics;
}

/// A text in windows has one line: the token after its last window, or what fills the masks of all.
std::string outputLines(const Evaluation& evaluation, const WorkspaceInfo& info) {
    std::vector<std::string> lines;
    for (std::size_t index = 0; const auto& output : evaluation.outputs) {
        const auto line = replaceAll(replaceAll(output, "\r", " "), "\n", " ");
        if (info.examples[index++].window == 0)
            lines.push_back(line);
        else
            lines.back() = info.task->fillsMasks ? lines.back() + ' ' + line : line;
    }
    return join(lines, "\n") + '\n';
}

} // namespace

const AnalysisKind ImpactAnalysis::description{
    .command = "eval",
    .title = "Impact",
    .summary = "Measure a model on a test set, with heads off or not",
    .example = "--model google-t5/t5-small --data test.en --ref test.de \\\n"
               "    --prefix \"translate English to German: \" --off \"enc.0.3,cross.5.*\"",
    .key = "evaluations",
    .needs = {.secondSet = true, .decoding = true, .ranks = true}};

std::shared_ptr<ImpactAnalysis> ImpactAnalysis::of(const WorkspaceHandle& set, Evaluation evaluation,
                                                   DecodingOptions decoding) {
    auto impact = std::make_shared<ImpactAnalysis>();
    evaluation.leftOut = static_cast<int>(infoOf(set).examples.size()) - evaluation.total;
    evaluation.slices.clear();
    impact->subject = {set, evaluation.mask, decoding, nullptr, evaluation.leftOut};
    impact->metrics = metricsOf(evaluation);
    impact->evaluation = std::move(evaluation);
    return impact;
}

void ImpactAnalysis::fields(Fields& fields) {
    fields.metrics("--metrics", metrics, "Compute only these");
    fields.text("--slice-by", sliceKey, "Also by parts of the data: length, or a column's name");
    fields.path("--outputs", outputsFile, "Write one prediction a line, in input order", Field::Kind::Output);
}

void ImpactAnalysis::prepare() {
    const auto& info = subject.info();
    slicesOf(info, sliceKey);
    if (metrics.empty())
        metrics = info.usualMetrics();
    if (!outputsFile.empty() &&
        std::ranges::none_of(metrics, [&info](Metric metric) { return info.makesOutputs(metric); }))
        throw InputError("These metrics ", info.task->decodes ? "translate" : "write",
                         " nothing, so --outputs would be empty. Add ", info.task->decodes ? "bleu" : "chrf",
                         " to --metrics.");
}

Steps ImpactAnalysis::run(Context& context) {
    const EvaluationRequest request{subject.mask, metrics,   subject.decoding, slicesOf(subject.info(), sliceKey), 0,
                                    leftOut,      isOnlyMask};
    return context.follow(createEvaluationJob, subject.set, request, [this](Evaluation latest) {
        if (!isOnlyMask)
            latest.outputs = std::vector<std::string>();
        evaluation = std::move(latest);
    });
}

Extent ImpactAnalysis::extent() const {
    return evaluation ? Extent{evaluation->done, evaluation->total, "examples"} : Extent();
}

CsvTable ImpactAnalysis::table() const {
    CsvTable table{evaluationColumns()};
    appendEvaluation(table, subject.info(), *evaluation, "own", isComplete());
    return table;
}

std::vector<View> ImpactAnalysis::views() const {
    const bool compares = !subject.mask.isEmpty();
    std::vector<View> views{{"", EstimateRows::byMetric(evaluation->estimates, evaluation->done, compares)}};
    for (std::size_t index = 0; index < metrics.size() && !evaluation->slices.empty(); ++index) {
        EstimateRows rows{"slice", {}, compares};
        for (const auto& [name, examples, estimates] : evaluation->slices)
            rows.rows.push_back({name, examples, estimates.empty() ? std::nullopt : std::optional(estimates[index])});
        views.push_back({concat(metricTitle(metrics[index]), " by ", sliceKey), rows});
    }
    return views;
}

std::string ImpactAnalysis::summary() const {
    const auto& health = evaluation->health;
    return concat("On ", dataName(subject.info()), ", with ", spellMaskInFull(subject.mask), '.',
                  health
                      ? fmt::format(" Search: {}; length ratio {}; {} empty, {} capped.", spellSearch(evaluation->beam),
                                    spellShort(health->lengthRatio), health->empty, health->capped)
                      : "");
}

std::vector<Caveat> ImpactAnalysis::caveats() const {
    std::vector<Caveat> caveats{{evaluation->labelWarning, true}, {evaluation->placeWarning, true}};
    if (subject.mask.isEmpty() && std::ranges::all_of(metrics, comparesWithDense))
        caveats.push_back({"No head is off (--off), so the original model is compared with itself."});
    if (!subject.mask.isEmpty() && evaluation->total < fewestExamplesForInterval)
        caveats.push_back({concat("Intervals and p-values need at least ", fewestExamplesForInterval, " examples.")});
    return caveats;
}

OrderedJson ImpactAnalysis::json() const {
    const auto& info = subject.info();
    const bool compares = alwaysCompares || !subject.mask.isEmpty();
    const auto texts = std::ranges::count(info.examples, 0, &Example::window);
    OrderedJson json{{"examples", texts}, {"task", info.task->name}, {"has_answers", info.hasAnswers}};
    if (texts < evaluation->total)
        json["windows"] = evaluation->total;
    addEstimates(json, evaluation->estimates, compares);
    if (compares)
        json["ablation"] = toJson(evaluation->mask.ablation());
    if (const auto& health = evaluation->health) {
        json["length_ratio"] = valueOrNull(health->lengthRatio);
        json["empty_outputs"] = health->empty;
        json["capped_outputs"] = health->capped;
    }
    for (const auto& slice : evaluation->slices)
        addEstimates(json["slices"].emplace_back(OrderedJson{{"name", slice.name}, {"examples", slice.examples}}),
                     slice.estimates, compares);
    if (const auto& offer = evaluation->betterLabels)
        json["suggested_labels"] = offer->labels;
    json["notes"] = info.notes;
    if (!evaluation->labelWarning.empty())
        json["notes"].push_back(evaluation->labelWarning);
    return json;
}

std::map<std::filesystem::path, std::string> ImpactAnalysis::files(const std::filesystem::path& csv) const {
    auto files = Analysis::files(csv);
    if (!outputsFile.empty())
        files[outputsFile] = outputLines(*evaluation, subject.info());
    return files;
}

void ImpactAnalysis::transfer(const Archive& archive) {
    transferSet(archive, subject.set);
    auto& figures = evaluation ? *evaluation : evaluation.emplace();
    archive("decoding", subject.decoding)("evaluation", figures);
    subject.mask = figures.mask;
    subject.leftOut = figures.leftOut;
    metrics = metricsOf(figures);
    sliceKey = figures.slices.empty() ? "" : keyOfSlice(subject.info(), figures.slices.front().name);
}

bool ImpactAnalysis::answers(const Analysis& asked) const {
    const auto& question = same(asked);
    return subject == asked.subject && std::ranges::count(metrics, question.metrics.front()) > 0 &&
           (question.sliceKey.empty() || question.sliceKey == sliceKey);
}

bool ImpactAnalysis::replaces(const Analysis& earlier) {
    return subject == earlier.subject && metrics.front() == same(earlier).metrics.front() &&
           (isComplete() || !earlier.isComplete());
}

void ImpactAnalysis::present(Study& study) const {
    Analysis::present(study);
    study.metric = metrics.front();
}

CsvRow evaluationColumns() {
    return withEstimateColumns({"data", "slice", "mask", "examples"}) + CsvRow{"ablation", "weights", "role"};
}

void appendEvaluation(CsvTable& table, const WorkspaceInfo& info, const Evaluation& evaluation, std::string_view role,
                      bool isFinal) {
    const auto& mask = evaluation.mask;
    const auto add = [&](const SliceFigures& part) {
        for (const auto& estimate : part.estimates)
            table.push_back(withEstimate({dataName(info), part.name, mask.spelling(info.layout), part.examples},
                                         estimate, isFinal) +
                            CsvRow{mask.ablation().description(), weightsName(mask), role});
    };
    add({"", evaluation.done, evaluation.estimates});
    std::ranges::for_each(evaluation.slices, add);
}

const Evaluation* labelReviewOf(const Study& study, const WorkspaceHandle& set) {
    const Evaluation* best = nullptr;
    for (const auto* impact : study.all<ImpactAnalysis>()) {
        const auto& own = *impact->evaluation;
        // Figures that came from a sweep or a curve have reviewed nothing.
        const auto weightOf = [](const Evaluation& one) { return std::pair(one.done, !one.labelWarning.empty()); };
        if (impact->subject.set == set && (own.isComplete() || own.done >= fewestExamplesForInterval) &&
            (!best || weightOf(own) > weightOf(*best)))
            best = &own;
    }
    return best;
}

} // namespace headscope
