#include "engine/analyses/random/random.h"

#include "engine/analyses/evaluate/evaluate.h"
#include "engine/core/wording.h"
#include "engine/study/context.h"
#include "engine/study/fields.h"
#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {

const AnalysisKind RandomAnalysis::description{
    .command = "eval",
    .title = "Random masks",
    .summary = "Compare the mask with random ones that have as many heads off, and the same kind of ablation",
    .question = "Are these heads special, or would any do?",
    .key = "random_masks",
    .needs = {.decoding = true}};

void RandomAnalysis::fields(Fields& fields) {
    fields.count("--random", count, "Also measure N random masks of the same size", 1, 10'000).inWindow("Masks", "20");
    fields.count("--sample", sample, "Compare with the random masks on a seeded sample of N examples")
        .inWindow("Sample", "1024", "All");
    fields.metrics("--metrics", metrics, "Compute only these");
}

void RandomAnalysis::prepare() {
    if (subject.mask.count() == 0)
        throw InputError("Random masks are compared with one of their size. Switch some heads off first (--off).");
    // Beside masks that nobody refitted, refitted weights would pass for a good choice of heads.
    subject.mask = subject.mask.withOriginalWeights();
    if (metrics.empty())
        metrics = subject.info().usualMetrics();
}

Steps RandomAnalysis::run(Context& context) {
    masks = randomMasksLike(subject.mask, subject.info().layout, count, subject.info().request.seed);
    masks.insert(masks.begin(), subject.mask);
    return context.runTrials(subject.set, {"Random masks", masks, {}, metrics, subject.decoding, sample},
                             [this](Trial trial) { trials.push_back(std::move(trial.evaluation)); });
}

Extent RandomAnalysis::extent() const {
    return trials.empty() ? Extent{0, std::max(count, 1), "random masks"}
                          : Extent{std::ssize(trials) - 1, std::ssize(masks) - 1, "random masks"};
}

RandomControl RandomAnalysis::control(std::size_t metric) const {
    std::vector<Estimate> random;
    for (const auto& trial : trials | std::views::drop(1))
        random.push_back(trial.estimates.at(metric));
    return compareWithRandom(trials.front().estimates.at(metric), random);
}

CsvTable RandomAnalysis::table() const {
    CsvTable table{evaluationColumns()};
    for (const auto& trial : trials)
        appendEvaluation(table, subject.info(), trial, &trial == trials.data() ? "own" : "random", true);
    return table;
}

std::vector<View> RandomAnalysis::views() const {
    EstimateRows view{"Heads off"};
    for (const auto& trial : trials) {
        const bool isOwn = &trial == trials.data();
        view.rows.push_back({isOwn ? "Your mask" : trial.mask.spelling(subject.info().layout), trial.done,
                             trial.estimates.front(), isOwn});
    }
    std::ranges::stable_sort(view.rows, {}, [](const auto& row) {
        return isLowerBetter(row.estimate->metric) ? row.estimate->value : -row.estimate->value;
    });
    return {{concat("The mask among random masks of its size, by ", metricTitle(metrics.front())), view}};
}

std::string RandomAnalysis::summary() const {
    if (trials.size() < 2)
        return isComplete() ? "There is no other mask of that size." : "";
    std::string text;
    for (std::size_t index = 0; const auto& own : trials.front().estimates) {
        const auto [mean, lowest, highest, asGood, asBad, total] = control(index++);
        text += fmt::format("{1} of your mask: {2:.{0}f}. Random masks: mean {3:.{0}f}, from {4:.{0}f} to {5:.{0}f}. "
                            "Of {6}, {7} do at least as well and {8} at least as badly.\n",
                            metricDecimals(own.metric), metricTitle(own.metric), own.value, mean, lowest, highest,
                            total, asGood, asBad);
    }
    return concat(text, "On ", spellSample(trials.front().done, trials.front().total), ", with ",
                  spellMaskInFull(subject.mask), '.');
}

OrderedJson RandomAnalysis::json() const {
    OrderedJson json;
    if (sample > 0)
        addEstimates(json["own"] = {{"examples", trials.front().done}}, trials.front().estimates);
    for (const auto& trial : trials | std::views::drop(1))
        addEstimates(json["masks"].emplace_back(OrderedJson{{"off", trial.mask.spelling(subject.info().layout)}}),
                     trial.estimates);
    for (std::size_t index = 0; index < metrics.size() && trials.size() > 1; ++index) {
        const auto [mean, lowest, highest, asGood, asBad, total] = control(index);
        json["summary"][std::string(metricName(metrics[index]))] = {
            {"mean", mean}, {"lowest", lowest}, {"highest", highest}, {"as_good", asGood}, {"as_bad", asBad}};
    }
    return json;
}

void RandomAnalysis::transfer(const Archive& archive) {
    transferSet(archive, subject.set);
    archive("masks", masks)("metrics", metrics)("decoding", subject.decoding)("sample", sample)("trials", trials);
    const auto hasMetrics = [this](const Evaluation& trial) { return trial.estimates.size() >= metrics.size(); };
    archive.require(!masks.empty() && !metrics.empty() && trials.size() <= masks.size() &&
                        std::ranges::all_of(trials, hasMetrics),
                    "have a metric, and a mask for each trial");
    subject.mask = masks.front();
    count = static_cast<int>(masks.size()) - 1;
}

bool RandomAnalysis::answers(const Analysis& asked) const {
    auto question = same(asked);
    const auto wanted = std::exchange(question.metrics, metrics);
    return std::ranges::equal(metrics | std::views::take(wanted.size()), wanted) && Analysis::answers(question);
}

void RandomAnalysis::present(Study& study) const {
    Analysis::present(study);
    study.metric = metrics.front();
}

} // namespace headscope
