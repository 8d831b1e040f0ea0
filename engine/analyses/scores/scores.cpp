#include "engine/analyses/scores/scores.h"

#include "engine/core/wording.h"
#include "engine/probe/scorejob.h"
#include "engine/study/context.h"
#include "engine/study/fields.h"
#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {

// These serve this file alone, but templates find only what shares their arguments' namespace.

static void transfer(const Archive& archive, ScoreMap& map) {
    transferChoice(archive.field("score"), map.kind, {"importance", "lrp", "confidence", "attnlrp"});
    archive("mask", map.mask)("raw", map.raw)("scaled", map.scaled)("signed", map.signedMean);
    archive("loss_change_guess", map.lossChangeGuess)("per_token", map.isPerToken)("slice", map.slice);
    archive("unit", map.unit)("used", map.total)("available", map.available);
    map.done = map.total;
}

const AnalysisKind ScoreAnalysis::description{
    .command = "heads",
    .title = "Scores",
    .summary = "Score every head, or measure each one's ablation",
    .example = "--score importance --model my-classifier --data dev.tsv --csv heads.csv",
    .key = "scores",
    .needs = {.ranks = true}};

void ScoreAnalysis::fields(Fields& fields) {
    fields.choice("--score", request.kind, allScoreKinds, scoreName, "The score to compute").required();
    fields.flag("--raw", isRaw, "Do not normalise within layers").isHarmless = true;
    fields.flag("--per-token", request.isPerToken, "Importance: the gradient's magnitude at each token");
    fields
        .count("--positions", request.targetPositions,
               "Target positions that LRP samples on a translator or a language model; 0 for all", 0)
        .isHarmless = true;
    auto& slicing = fields.text("--slice-by", sliceKey, "Also by parts of the data: length, or a column's name");
    if (request.slice)
        slicing.get = [this] { return Texts{keyOfSlice(subject.info(), request.slice->name)}; };
    fields.count("--sample", request.examples, "Use a seeded sample of N examples, as the window does");
}

void ScoreAnalysis::prepare() {
    if (request.isPerToken && request.kind != ScoreKind::Importance)
        throw InputError("--per-token belongs to --score importance.");
    slicesOf(subject.info(), sliceKey);
}

Steps ScoreAnalysis::run(Context& context) {
    request.mask = subject.mask;
    auto part = *this;
    part.sliceKey.clear();
    auto whole =
        context.follow(createScoreJob, subject.set, request, [this](ScoreMap latest) { map = std::move(latest); });
    co_yield std::move(whole);
    nameSampleAsUsed();
    for (const auto& slice : slicesOf(subject.info(), sliceKey)) {
        part.request.slice = slice;
        co_yield context.include(slices.emplace_back(part));
    }
}

Extent ScoreAnalysis::extent() const {
    return map ? Extent{map->done, map->total, map->unit} : Extent();
}

CsvTable ScoreAnalysis::table() const {
    const bool isSliced = !slices.empty() || request.slice;
    const auto withSlice = [isSliced](const CsvCell& slice, const CsvRow& rest) {
        return isSliced ? CsvRow{slice} + rest : rest;
    };
    CsvTable table{headColumns(withSlice("slice", {scoreName(request.kind), "scale"}))};
    const auto add = [&](const ScoreAnalysis& part) {
        for (const auto head : subject.info().layout.heads())
            table.push_back(
                headRow(head, withSlice(part.map->slice, {part.shown().at(head), scaleName(request.kind, isRaw)})));
    };
    add(*this);
    std::ranges::for_each(slices, add);
    return table;
}

std::vector<View> ScoreAnalysis::views() const {
    std::vector<View> views;
    const auto add = [&](const ScoreAnalysis& part) {
        const auto& slice = part.request.slice;
        views.push_back({concat(scoreTitle(request.kind),
                                slice ? fmt::format(", {} (examples: {})", slice->name, slice->examples.size()) : ""),
                         HeadMap{part.shown(), subject.info().layout, subject.mask, scaleTitle(*map, isRaw)}});
    };
    add(*this);
    std::ranges::for_each(slices, add);
    return views;
}

std::string ScoreAnalysis::summary() const {
    return fmt::format("Scored on {} of {}, with {}. Scale: {}.", spellSample(map->total, map->available, map->unit),
                       dataName(subject.info()), spellMaskInFull(subject.mask), scaleTitle(*map, isRaw));
}

std::vector<Caveat> ScoreAnalysis::caveats() const {
    std::vector<Caveat> caveats;
    if (!subject.info().hasAnswers && !subject.info().task->makesNumbers())
        caveats.push_back({"The original model's own outputs stand in for the missing labels or references."});
    if (map->total < map->available)
        caveats.push_back(
            {fmt::format("The sample, {} of {} {}, is seeded. {} changes its size.", map->total, map->available,
                         map->unit, map->unit == "examples" ? "--sample" : "--positions")});
    return caveats;
}

OrderedJson ScoreAnalysis::json() const {
    const auto& info = subject.info();
    OrderedJson json{{"score", scoreName(request.kind)},
                     {"examples", request.slice ? request.slice->examples.size() : info.examples.size()},
                     {"scale", scaleName(request.kind, isRaw)},
                     {"sample", {{"unit", map->unit}, {"used", map->total}, {"available", map->available}}},
                     {"scores", toJson(shown(), info.layout)}};
    if (request.kind == ScoreKind::Importance)
        json["per_token"] = request.isPerToken;
    if (request.kind == ScoreKind::AttnLrp)
        json["signed"] = toJson(map->signedMean, info.layout);
    if (!subject.mask.isEmpty())
        json["ablation"] = toJson(subject.mask.ablation());
    for (const auto& part : slices)
        json["slices"].emplace_back(OrderedJson{{"name", part.map->slice}}).update(part.json());
    return json;
}

void ScoreAnalysis::transfer(const Archive& archive) {
    transferSet(archive, subject.set);
    auto& scores = map ? *map : map.emplace();
    archive("slice", request.slice)("map", scores);
    subject.mask = scores.mask;
    request.kind = scores.kind;
    request.isPerToken = scores.isPerToken;
    nameSampleAsUsed();
}

void ScoreAnalysis::nameSampleAsUsed() {
    const int used = map->total < map->available ? static_cast<int>(map->total) : 0;
    request.examples = map->unit == "examples" ? used : 0;
    request.targetPositions = map->unit == "examples" ? ScoreRequest().targetPositions : used;
}

bool ScoreAnalysis::scoresTheSame(const ScoreAnalysis& other) const {
    return subject.set == other.subject.set && subject.mask.computesSameAs(other.subject.mask) &&
           request.kind == other.request.kind && request.isPerToken == other.request.isPerToken &&
           request.slice == other.request.slice;
}

/// A larger sample does too.
bool ScoreAnalysis::answers(const Analysis& asked) const {
    const auto& question = same(asked).request;
    if (!scoresTheSame(same(asked)))
        return false;
    if (!isComplete())
        return request.examples == question.examples && request.targetPositions == question.targetPositions;
    const int wanted = map->unit == "examples" ? question.examples : question.targetPositions;
    return map->total == map->available || (wanted > 0 && map->total >= wanted);
}

bool ScoreAnalysis::replaces(const Analysis& earlier) {
    return scoresTheSame(same(earlier)) && map->total == same(earlier).map->total &&
           (isComplete() || !earlier.isComplete());
}

void ScoreAnalysis::present(Study& study) const {
    Analysis::present(study);
    if (request.slice)
        return;
    auto& choice = study.scoring.emplace(ScoringChoice{
        .mask = subject.mask, .isPerToken = map->isPerToken, .isOnSecondSet = subject.set != study.sets.front()});
    if (map->total < map->available)
        choice.sample = std::min(choice.sample, static_cast<int>(map->total));
}

std::string scaleTitle(const ScoreMap& map, bool isRaw) {
    switch (map.kind) {
    case ScoreKind::Importance:
        if (map.isPerToken)
            return isRaw ? "per-token |gradient|, raw" : "per-token |gradient| ÷ layer's L2 norm";
        return isRaw ? "mean |gradient|, raw" : "mean |gradient| ÷ layer's L2 norm";
    case ScoreKind::Relevance: return "share of the layer's relevance";
    case ScoreKind::AttnLrp: return isRaw ? "mean |relevance|, raw" : "share of the layer's |relevance|";
    case ScoreKind::Confidence: break;
    }
    return "mean largest weight";
}

} // namespace headscope
