#include "app/cli/commands.h"
#include "app/cli/engine.h"

#include <fmt/core.h>

namespace headscope::cli {
namespace {

Json toJson(const AttentionMap& map) {
    auto rows = Json::array();
    for (auto row = map.weights.begin(); row != map.weights.end(); row += map.keys)
        rows.push_back(std::vector(row, row + map.keys));
    return rows;
}

std::string toTable(HeadId head, const Inspection& inspection) {
    const auto& map = inspection.attention.at(head);
    auto text = fmt::format("\n{:<12}", head.name());
    for (const auto& key : inspection.keyTokens(head.layer.kind))
        text += fmt::format(" {:>7.7}", key);
    for (int query = 0; query < map.queries; ++query) {
        text += fmt::format("\n{:<12.12}", inspection.queryTokens(head.layer.kind)[query]);
        for (int key = 0; key < map.keys; ++key)
            text += fmt::format(" {:>7.3f}", map.at(query, key));
    }
    return text + '\n';
}

Report run(const Arguments& arguments) {
    Engine engine(arguments);
    const auto workspace = engine.open(arguments);
    const auto& info = infoOf(workspace);
    const auto shown = HeadMask::parse(arguments.heads, info.layout);
    const auto inspection = engine.run<Inspection>(
        &Session::inspect, workspace,
        InspectionRequest{arguments.text, arguments.pair, engine.mask(arguments, workspace), arguments.decoding});
    for (const auto& note : inspection.notes)
        printNote(note);

    Report report{{{"tokens", inspection.sourceTokens}, {"output", inspection.after.text}},
                  fmt::format("Output: {}\n", inspection.after.text)};
    if (info.layout.layerCount(AttentionKind::Cross) > 0)
        report.json["target_tokens"] = inspection.targetTokens;
    if (!inspection.mask.isEmpty()) {
        report.json["baseline_output"] = inspection.before.text;
        report.text += fmt::format("With all heads: {}\n", inspection.before.text);
    }
    report.json["weights"] = Json::object();
    for (const auto head : shown.offHeads()) {
        if (arguments.json)
            report.json["weights"][head.name()] = toJson(inspection.attention.at(head));
        else
            report.text += toTable(head, inspection);
    }
    return report;
}

Action declare(Options& options) {
    options.inference();
    options.input();
    options.decoding();
    options.heads("Show only these heads");
    return run;
}

} // namespace

Command attentionCommand() {
    return {"attention", "Show attention weights for one text",
            "--model my-classifier --text \"A fine film.\" --heads enc.1.0", declare};
}

} // namespace headscope::cli
