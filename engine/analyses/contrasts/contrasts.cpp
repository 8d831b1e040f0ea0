#include "engine/analyses/contrasts/contrasts.h"

#include "engine/study/context.h"
#include "engine/study/jsonfigures.h"

#include <fmt/format.h>

namespace headscope {
namespace {

std::string bracketed(const std::vector<std::string>& tokens) {
    return tokens.empty() ? "" : "[" + join(tokens, "][") + "]";
}

} // namespace

const AnalysisKind ContrastAnalysis::description{
    .command = "contrasts",
    .title = "Contrasts",
    .summary = "List each prompt contrast's tokens and its logit difference",
    .example = "--model openai-community/gpt2 --data prompts.tsv --off dec.9.9 --ablation patch"};

Steps ContrastAnalysis::run(Context& context) {
    const std::array<Analysis*, 2> parts{&rows, &impact};
    for (auto* part : parts) {
        part->subject = subject;
        part->prepare();
        co_yield context.include(*part);
    }
}

CsvTable ContrastAnalysis::table() const {
    const auto ifCompared = [this](const CsvRow& cells) { return subject.mask.isEmpty() ? CsvRow() : cells; };
    CsvTable table{CsvRow{"line", "prompt", "right", "wrong", "corrupted", "prompt_tokens", "right_tokens",
                          "wrong_tokens", "corrupted_tokens", "logit_difference", "output"} +
                   ifCompared({"baseline", "baseline_output"})};
    for (int index = 0; const auto& example : subject.info().examples) {
        const auto& [prompt, right, wrong, corrupted] = tokens[index];
        const auto& row = *rows.sentences.row(index++);
        table.push_back(CsvRow{example.line, example.text, example.contrast->right, example.contrast->wrong,
                               example.contrast->corrupted.value_or(""), bracketed(prompt), bracketed(right),
                               bracketed(wrong), bracketed(corrupted), row.after.score, row.after.output} +
                        ifCompared({row.before.score, row.before.output}));
    }
    return table;
}

OrderedJson ContrastAnalysis::json() const {
    const bool compares = !subject.mask.isEmpty();
    OrderedJson json{{"examples", tokens.size()}};
    addEstimates(json, impact.evaluation->estimates, compares);
    if (compares)
        json["ablation"] = toJson(subject.mask.ablation());
    for (int index = 0; const auto& example : subject.info().examples) {
        const auto& [prompt, right, wrong, corrupted] = tokens[index];
        const auto& row = *rows.sentences.row(index++);
        auto& entry = json["rows"].emplace_back(
            OrderedJson{{"line", example.line},
                        {"prompt", example.text},
                        {"right", example.contrast->right},
                        {"wrong", example.contrast->wrong},
                        {"corrupted", valueOrNull(example.contrast->corrupted)},
                        {"tokens", {{"prompt", prompt}, {"right", right}, {"wrong", wrong}, {"corrupted", corrupted}}},
                        {"logit_difference", valueOrNull(row.after.score)},
                        {"output", row.after.output}});
        if (compares)
            entry.update({{"baseline", valueOrNull(row.before.score)}, {"baseline_output", row.before.output}});
    }
    return json;
}

std::string ContrastAnalysis::text() const {
    std::string text;
    const auto add = [&text](std::string_view title, const std::string& value) {
        if (!value.empty())
            text += fmt::format("  {:<10} {}\n", title, oneLine(value));
    };
    const auto verdict = [](const SentenceSide& side) { return fmt::format("{:+.3f}  {}", *side.score, side.output); };
    for (int index = 0; const auto& [prompt, right, wrong, corrupted] : tokens) {
        text += fmt::format("line {}\n", subject.info().examples[index].line);
        const auto& row = *rows.sentences.row(index++);
        add("prompt", bracketed(prompt));
        add("corrupted", bracketed(corrupted));
        add("right", bracketed(right));
        add("wrong", bracketed(wrong));
        add("before", subject.mask.isEmpty() ? "" : verdict(row.before));
        add(subject.mask.isEmpty() ? "difference" : "after", verdict(row.after));
    }
    return text + '\n' + impact.text();
}

} // namespace headscope
