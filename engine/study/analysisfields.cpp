#include "engine/core/strings.h"
#include "engine/study/fields.h"
#include "engine/task/workspace.h"

namespace headscope {

// These serve this file alone, but templates find only what shares their arguments' namespace.

static void transfer(const Archive& archive, ScoreMap& map) {
    transferChoice(archive.field("score"), map.kind, {"importance", "lrp", "confidence", "attnlrp"});
    archive("mask", map.mask)("raw", map.raw)("scaled", map.scaled)("signed", map.signedMean);
    archive("loss_change_guess", map.lossChangeGuess)("per_token", map.isPerToken)("slice", map.slice);
    archive("unit", map.unit)("used", map.total)("available", map.available);
    map.done = map.total;
}

static void transfer(const Archive& archive, RoleExample& example) {
    archive("words", example.words)("query", example.query)("attended", example.attended);
    archive("expected", example.expected);
    const auto isWord = [&example](int index) { return index >= 0 && index < std::ssize(*example.words); };
    archive.require(example.words && isWord(example.attended) && isWord(example.query.value_or(0)) &&
                        std::ranges::all_of(example.expected, isWord),
                    "point at its own words");
}

static void transfer(const Archive& archive, RoleScore& test) {
    archive("head", test.head)("role", test.role)("detail", test.detail)("has_role", test.hasRole)("cases", test.cases);
    archive("score", test.score)("baseline", test.baseline)("threshold", test.threshold)("left_out", test.leftOut);
    archive("baseline_offset", test.baselineOffset)("rarest_score", test.rarestScore)("examples", test.examples);
}

static void transfer(const Archive& archive, RoleReport& report) {
    archive("request", report.request)("tests", report.scores)("not_tested", report.untested)("notes", report.notes);
    archive("sentences", report.sentences)("decoder_sentences", report.decoderSentences);
    archive("parsed_sentences", report.parsedSentences);
    archive("counted_file", report.countedFile)("counted_tokens", report.countedTokens);
    std::map<HeadId, std::map<std::string, double>> offsets;
    for (const auto& [head, rates] : report.offsets)
        for (const auto& [offset, rate] : rates)
            offsets[head][std::to_string(offset)] = rate;
    archive("offsets", offsets);
    for (const auto& [head, rates] : offsets) {
        for (const auto& [offset, rate] : rates) {
            archive.require(parseInteger(offset).has_value(), "have whole numbers as offsets");
            report.offsets[head][*parseInteger(offset)] = rate;
        }
    }
}

static void transfer(const Archive& archive, SentenceSide& side) {
    archive("output", side.output)("score", side.score)("label", side.label)("confidence", side.confidence);
    archive("right", side.isRight);
}

static void transfer(const Archive& archive, SentenceRow& row) {
    archive("before", row.before)("after", row.after)("damage", row.damage)("gold", row.gold)("tokens", row.tokens);
    transferChoice(archive.field("flip"), row.flip,
                   {"none", "right_to_wrong", "wrong_to_right", "wrong_to_wrong", "unjudged"});
}

void transfer(const Archive& archive, Role& role) {
    transferChoice(archive, role, {"positional", "syntactic", "rare-word", "induction"});
}

void transfer(const Archive& archive, RoleRequest& request) {
    archive("mask", request.mask)("conllu", request.conllu)("corpus", request.corpus);
    archive("margin", request.margin.percent)("relative_margin", request.margin.isRelative);
    archive("sentences", request.sentences)("translations", request.translations);
    archive("max_new_tokens", request.maxNewTokens);
}

void transfer(const Archive& archive, SavedEvaluation& saved) {
    transferSet(archive, saved.set);
    archive("decoding", saved.decoding)("evaluation", saved.evaluation);
}

void transfer(const Archive& archive, SavedScores& saved) {
    transferSet(archive, saved.set);
    archive("slice", saved.slice)("map", saved.map);
}

void transfer(const Archive& archive, SavedSweep& sweep) {
    transferSet(archive, sweep.set);
    transferChoice(archive.field("experiment"), sweep.experiment, {"head_off", "sole_survivor"});
    archive("metric", sweep.metric)("sample", sweep.sample)("base", sweep.base)("decoding", sweep.decoding);
    archive("slice_by", sweep.sliceKey)("trials", sweep.trials);
    if (archive.isAtLeast(2))
        archive("heads", sweep.heads);
}

void transfer(const Archive& archive, SavedRandomMasks& saved) {
    transferSet(archive, saved.set);
    auto& request = saved.request;
    archive("masks", request.masks)("metrics", request.metrics)("decoding", request.decoding);
    archive("sample", request.examples)("trials", saved.trials);
    archive.require(!request.masks.empty() && !request.metrics.empty() && saved.trials.size() <= request.masks.size(),
                    "have a metric, and a mask for each trial");
}

void transfer(const Archive& archive, SavedRoles& saved) {
    transferSet(archive, saved.set);
    archive("report", saved.report);
    archive.require(saved.report != nullptr, "have a report");
}

void transfer(const Archive& archive, SavedSentences& saved) {
    transferSet(archive, saved.set);
    std::vector<SentenceRow> rows(saved.table.size());
    for (int example = 0; example < saved.table.size(); ++example)
        rows[example] = *saved.table.row(example);
    archive("mask", saved.mask)("decoding", saved.decoding)("rows", rows);
    // Rows beside other texts than their own would mislead, however they were marked.
    if (!archive.isReading() || archive.context().changedSets.contains(saved.set))
        return;
    const auto& info = saved.set->info();
    archive.require(rows.size() == info.examples.size(), "have a row for each example");
    const auto isLabel = [&info](int label) {
        return !info.task->classifies || (label >= 0 && label < std::ssize(info.labels));
    };
    for (int example = 0; auto& row : rows) {
        archive.require(isLabel(row.before.label) && isLabel(row.after.label) && isLabel(row.gold.value_or(0)),
                        "have only the model's labels");
        row.index = example++;
    }
    saved.table = SentenceTable({saved.set, &info}, !saved.mask.isEmpty());
    saved.table.add({std::move(rows)});
}

} // namespace headscope
