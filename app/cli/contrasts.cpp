#include "app/cli/engine.h"
#include "app/cli/figures.h"
#include "engine/analyses/contrasts/contrasttokens.h"
#include "engine/analyses/sentences/sentencerows.h"
#include "engine/core/strings.h"

#include <algorithm>
#include <fmt/core.h>

namespace headscope::cli {
namespace {

/// One prompt contrast with all that is known of it.
struct Row {
    const Example& example;
    const ContrastTokens& tokens;
    const SentenceRow& figures;
};

std::string bracketed(const std::vector<std::string>& tokens) {
    return tokens.empty() ? "" : "[" + join(tokens, "][") + "]";
}

Json jsonOf(const Row& row, bool compares) {
    const auto& [example, tokens, figures] = row;
    Json json{{"line", example.line},
              {"prompt", example.text},
              {"right", example.contrast->right},
              {"wrong", example.contrast->wrong},
              {"corrupted", valueOrNull(example.contrast->corrupted)},
              {"tokens",
               {{"prompt", tokens.prompt},
                {"right", tokens.right},
                {"wrong", tokens.wrong},
                {"corrupted", tokens.corrupted}}},
              {"logit_difference", valueOrNull(figures.after.score)},
              {"output", figures.after.output}};
    if (compares)
        json.update({{"baseline", valueOrNull(figures.before.score)}, {"baseline_output", figures.before.output}});
    return json;
}

CsvRow csvHeader(bool compares) {
    CsvRow header{"line",
                  "prompt",
                  "right",
                  "wrong",
                  "corrupted",
                  "prompt_tokens",
                  "right_tokens",
                  "wrong_tokens",
                  "corrupted_tokens",
                  "logit_difference",
                  "output"};
    if (compares)
        header.insert(header.end(), {"baseline", "baseline_output"});
    return header;
}

CsvRow csvOf(const Row& row, bool compares) {
    const auto& [example, tokens, figures] = row;
    CsvRow cells{example.line,
                 example.text,
                 example.contrast->right,
                 example.contrast->wrong,
                 example.contrast->corrupted.value_or(""),
                 bracketed(tokens.prompt),
                 bracketed(tokens.right),
                 bracketed(tokens.wrong),
                 bracketed(tokens.corrupted),
                 figures.after.score,
                 figures.after.output};
    if (compares)
        cells.insert(cells.end(), {figures.before.score, figures.before.output});
    return cells;
}

std::string textOf(const Row& row, bool compares) {
    const auto& [example, tokens, figures] = row;
    auto text = fmt::format("line {}\n", example.line);
    const auto add = [&text](std::string_view title, std::string value) {
        if (!value.empty())
            text += fmt::format("  {:<10} {}\n", title, oneLine(std::move(value)));
    };
    const auto verdict = [](const SentenceSide& side) { return fmt::format("{:+.3f}  {}", *side.score, side.output); };
    add("prompt", bracketed(tokens.prompt));
    add("corrupted", bracketed(tokens.corrupted));
    add("right", bracketed(tokens.right));
    add("wrong", bracketed(tokens.wrong));
    if (compares)
        add("before", verdict(figures.before));
    add(compares ? "after" : "difference", verdict(figures.after));
    return text;
}

Report run(const Arguments& arguments) {
    Engine engine(arguments);
    const auto workspace = engine.open(arguments);
    const auto& info = infoOf(workspace);
    const auto tokens = contrastTokensOf(workspace);
    const auto mask = engine.mask(arguments, workspace);
    const bool compares = !mask.isEmpty();
    auto rows = engine.run<SentenceReport>(&Session::compareSentences, workspace, SentenceRequest{mask}).rows;
    const double seconds = engine.seconds();
    std::ranges::sort(rows, {}, &SentenceRow::index);
    // This finds the runs above already made.
    const auto estimates = engine.run<Evaluation>(&Session::evaluate, workspace, EvaluationRequest{mask}).estimates;

    Report report{{{"examples", rows.size()}}};
    addEstimates(report.json, estimates, compares);
    if (compares)
        report.json["ablation"] = toJson(mask.ablation());
    CsvTable table{csvHeader(compares)};
    table.reserve(rows.size() + 1);
    for (const auto& figures : rows) {
        const Row row{info.examples[figures.index], tokens[figures.index], figures};
        report.json["rows"].push_back(jsonOf(row, compares));
        report.text += textOf(row, compares);
        table.push_back(csvOf(row, compares));
    }
    report.json["seconds"] = seconds;
    report.text += '\n' + toTable(estimates, compares);
    saveCsv(arguments, table);
    return report;
}

Action declare(Options& options) {
    options.inference();
    options.data();
    options.study();
    options.csv("Also write the rows as CSV");
    return run;
}

} // namespace

Command contrastsCommand() {
    return {"contrasts", "List each prompt contrast's tokens and its logit difference",
            "--model openai-community/gpt2 --data prompts.tsv --off dec.9.9 --ablation patch", declare};
}

} // namespace headscope::cli
