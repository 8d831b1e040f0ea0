#include "engine/analyses/roles/roles.h"
#include "engine/study/fields.h"

namespace headscope {

// These serve this file alone, but templates find only what shares their arguments' namespace.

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

void transfer(const Archive& archive, Role& role) {
    transferChoice(archive, role, {"positional", "syntactic", "rare-word", "induction"});
}

void transfer(const Archive& archive, RoleRequest& request) {
    archive("mask", request.mask)("conllu", request.conllu)("corpus", request.corpus);
    archive("margin", request.margin.percent)("relative_margin", request.margin.isRelative);
    archive("sentences", request.sentences)("translations", request.translations);
    archive("max_new_tokens", request.maxNewTokens);
}

void RoleAnalysis::transfer(const Archive& archive) {
    transferSet(archive, subject.set);
    archive("report", report);
    archive.require(report != nullptr, "have a report");
    request = report->request;
    subject.mask = std::exchange(request.mask, {});
}

} // namespace headscope
