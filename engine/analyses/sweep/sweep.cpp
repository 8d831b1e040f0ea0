#include "engine/analyses/sweep/sweep.h"

#include "engine/core/wording.h"
#include "engine/probe/trialsjob.h"
#include "engine/study/context.h"
#include "engine/study/fields.h"

namespace headscope {

const AnalysisKind SweepAnalysis::description{.command = "heads",
                                              .title = "Ablation",
                                              .summary = "Measure each head's ablation",
                                              .key = "sweeps",
                                              .needs = {.decoding = true, .trials = true, .ranks = true}};

void SweepAnalysis::fields(Fields& fields) {
    if (experiment == Experiment::HeadOff)
        fields.selector("--score", "ablation", "The score to compute");
    fields.metrics("--metric", metrics, "Ablation: what to measure (default: the task's main one); one or several");
    fields.heads("--heads", heads, "Ablation: only these heads");
    fields.flag("--estimate", onlyEstimates, "Ablation: only say how long it would take");
    fields.text("--slice-by", sliceKey, "Also by parts of the data: length, or a column's name");
    fields.count("--sample", sample, "Use a seeded sample of N examples");
}

void SweepAnalysis::prepare() {
    if (metrics.empty())
        metrics = {subject.info().usualMetrics().front()};
    slicesOf(subject.info(), sliceKey);
    if (triedHeads().empty())
        throw InputError("None of these heads is on. Name others (--heads).");
}

std::vector<HeadId> SweepAnalysis::triedHeads() const {
    auto tried = subject.info().layout.heads();
    std::erase_if(tried, [this](HeadId head) {
        return subject.mask.isOffEverywhere(head) || (!heads.empty() && !heads.contains(head));
    });
    return tried;
}

std::vector<HeadId> SweepAnalysis::missingHeads() const {
    auto missing = triedHeads();
    std::erase_if(missing, [this](HeadId head) { return trials.contains(head); });
    return missing;
}

TrialsRequest SweepAnalysis::requestFor(const std::vector<HeadId>& tried) const {
    const auto& info = subject.info();
    const bool isSweep = experiment == Experiment::HeadOff;
    TrialsRequest request{!name.empty() ? name
                          : isSweep     ? "Ablation sweep"
                                        : "All but one",
                          {},
                          subject.mask,
                          addsFreeMetrics && info.makesOutputs(metrics.front()) ? info.metricsAlongWith(metrics.front())
                                                                                : metrics,
                          subject.decoding,
                          sample,
                          slicesOf(info, sliceKey)};
    for (const auto head : tried)
        request.masks.push_back(isSweep ? maskWithout(head, subject.mask)
                                        : maskKeepingOnly(head, info.layout, subject.mask));
    return request;
}

Steps SweepAnalysis::run(Context& context) {
    const auto missing = missingHeads();
    if (onlyEstimates)
        return context.follow(createTrialsTimer, subject.set, requestFor(missing),
                              [this](TimeEstimate estimate) { estimatedSeconds = estimate.seconds; });
    return context.runTrials(subject.set, requestFor(missing), [this, missing](Trial trial) {
        trials[missing[trial.index]] = std::make_shared<const Evaluation>(std::move(trial.evaluation));
    });
}

Extent SweepAnalysis::extent() const {
    const auto total = std::ssize(triedHeads());
    return {total - std::ssize(missingHeads()), total, "heads"};
}

int SweepAnalysis::examples() const {
    const auto all = static_cast<int>(subject.info().examples.size());
    return sample > 0 ? std::min(sample, all) : all;
}

HeadEstimates SweepAnalysis::estimates(Metric metric, std::optional<int> slice) const {
    HeadEstimates estimates;
    for (const auto& [head, trial] : trials)
        if (!slice || *slice < std::ssize(trial->slices))
            if (const auto* estimate = estimateOf(slice ? trial->slices[*slice].estimates : trial->estimates, metric))
                estimates[head] = *estimate;
    return estimates;
}

bool SweepAnalysis::hasSameConditions(const SweepAnalysis& other) const {
    const auto decodingOf = [](const SweepAnalysis& sweep) {
        return sweep.searches() ? sweep.subject.decoding : DecodingOptions();
    };
    return experiment == other.experiment && subject.set == other.subject.set && examples() == other.examples() &&
           subject.mask == other.subject.mask && decodingOf(*this) == decodingOf(other);
}

void SweepAnalysis::transfer(const Archive& archive) {
    transferSet(archive, subject.set);
    transferChoice(archive.field("experiment"), experiment, {"head_off", "sole_survivor"});
    metrics.resize(1);
    archive("metric", metrics.front())("sample", sample)("base", subject.mask)("decoding", subject.decoding);
    archive("slice_by", sliceKey)("trials", trials);
    archive.require(std::ranges::all_of(trials, [](const auto& trial) { return trial.second != nullptr; }),
                    "have an evaluation for each head");
    // Other examples would fall into other slices.
    if (archive.context().changedSets.contains(subject.set))
        sliceKey.clear();
    if (!archive.isAtLeast(2))
        return;
    auto spelling = HeadMask(heads).spelling(subject.info().layout);
    archive("heads", spelling);
    heads = HeadMask::parse(spelling, subject.info().layout).offHeads();
}

bool SweepAnalysis::answers(const Analysis& asked) const {
    const auto& other = same(asked);
    return hasSameConditions(other) && metrics == other.metrics && sliceKey == other.sliceKey &&
           triedHeads() == other.triedHeads();
}

bool SweepAnalysis::replaces(const Analysis& earlier) {
    const auto& other = same(earlier);
    if (!hasSameConditions(other) || metrics.front() != other.metrics.front() || sliceKey != other.sliceKey)
        return false;
    trials.insert(other.trials.begin(), other.trials.end());
    if (other.heads.empty())
        heads.clear();
    else if (!heads.empty())
        heads.insert(other.heads.begin(), other.heads.end());
    return true;
}

void SweepAnalysis::resume(const Study& study) {
    for (const auto* earlier : study.all<SweepAnalysis>()) {
        if (!hasSameConditions(*earlier) || (!sliceKey.empty() && earlier->sliceKey != sliceKey))
            continue;
        for (const auto& [head, trial] : earlier->trials)
            if ((heads.empty() || heads.contains(head)) && estimateOf(trial->estimates, metrics.front()))
                trials.emplace(head, trial);
    }
}

void SweepAnalysis::present(Study& study) const {
    Analysis::present(study);
    study.metric = metrics.front();
}

} // namespace headscope
