#include "app/cli/commands.h"
#include "app/cli/engine.h"
#include "engine/api/textfiles.h"

#include <fmt/core.h>

namespace headscope::cli {
namespace {

Json toJson(const HeadScores& scores, const HeadLayout& layout) {
    Json json;
    for (const auto layer : layout.layers())
        for (int head = 0; head < layout.headCount(layer); ++head)
            json[std::string(kindName(layer.kind))][layer.index][head] = valueOrNull(scores.at({layer, head}));
    return json;
}

std::string toTable(const HeadScores& scores, const HeadLayout& layout, const HeadMask& mask) {
    auto text = fmt::format("{:<9}", "head");
    for (int head = 0; head < layout.widestLayer(); ++head)
        text += fmt::format("{:>8}", head);
    for (const auto layer : layout.layers()) {
        text += fmt::format("\n{:<9}", layer.name());
        for (HeadId head{layer}; head.index < layout.headCount(layer); ++head.index) {
            const auto score = scores.at(head);
            const char* reason = !layout.contains(head) ? "removed" : mask.isOff(head) ? "off" : "n/a";
            text += score ? fmt::format("{:>8.4f}", *score) : fmt::format("{:>8}", reason);
        }
    }
    return text + '\n';
}

std::string toCsv(const HeadScores& scores, const HeadLayout& layout, ScoreKind kind) {
    auto text = fmt::format("name,kind,layer,head,{}\n", scoreName(kind));
    for (const auto head : layout.heads()) {
        const auto score = scores.at(head);
        text += fmt::format("{},{},{},{},{}\n", head.name(), kindName(head.layer.kind), head.layer.index, head.index,
                            score ? fmt::format("{}", *score) : "");
    }
    return text;
}

} // namespace

Report runHeads(const Arguments& arguments) {
    Engine engine(arguments);
    const auto workspace = engine.open(arguments);
    const auto& info = infoOf(workspace);
    checkOutputFile(arguments, info);
    auto request = arguments.score;
    request.mask = arguments.mask(info.layout);

    const auto map = engine.run<ScoreMap>(&Session::scoreHeads, workspace, request);
    if (map.total < map.available)
        printNote(fmt::format("Scored on a seeded sample of {} of {} {}; --positions changes that.", map.total,
                              map.available, map.unit));
    if (!info.hasAnswers)
        printNote("The dense model's own outputs stand in for the missing labels or references.");
    const auto& scores = arguments.raw ? map.raw : map.scaled;
    if (!arguments.output.empty())
        saveText(arguments.output, toCsv(scores, info.layout, map.kind));
    return {{{"score", scoreName(map.kind)},
             {"examples", info.examples.size()},
             {"sample", {{"unit", map.unit}, {"used", map.total}, {"available", map.available}}},
             {"scores", toJson(scores, info.layout)},
             {"seconds", engine.seconds()}},
            toTable(scores, info.layout, map.mask)};
}

} // namespace headscope::cli
