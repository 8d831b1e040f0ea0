#include "app/cli/commands.h"
#include "app/cli/engine.h"
#include "engine/analyses/attention/attentiongrid.h"
#include "engine/api/textfiles.h"
#include "engine/core/errors.h"
#include "engine/core/freememory.h"

#include <fmt/core.h>
#include <utility>

namespace headscope::cli {
namespace {

struct Settings {
    GridOptions grid;
    bool wantsBefore = false;
    std::optional<std::string> corrupted;
};

Json toJson(const AttentionMap& map) {
    auto rows = Json::array();
    for (int query = 0; query < map.queries; ++query)
        rows.push_back(std::vector(map.row(query).begin(), map.row(query).end()));
    return rows;
}

void addAxis(Json& json, const std::string& side, const std::vector<Word>& axis) {
    auto texts = Json::array(), positions = Json::array();
    for (const auto& word : axis) {
        texts.push_back(word.text);
        positions.push_back(word.firstToken);
    }
    json[side + "tokens"] = std::move(texts);
    json[side + "positions"] = std::move(positions);
}

Json toJson(const AttentionRecord& record, const std::set<HeadId>& heads, const HeadLayout& layout,
            GridOptions options) {
    Json json;
    addAxis(json, "", axisOf(record.sourceTokens, record.sourceWords, options));
    if (layout.layerCount(AttentionKind::Cross) > 0)
        addAxis(json, "target_", axisOf(record.targetTokens, record.targetWords, options));
    if (record.isAligned(AttentionKind::Cross))
        addAxis(json, "output_", axisOf(record.outputTokens, record.outputWords, options));
    json["weights"] = Json::object();
    for (const auto head : heads)
        json["weights"][head.name()] = toJson(gridOf(record, head, options).map);
    return json;
}

std::string toTable(const std::string& title, const AttentionGrid& grid) {
    const auto width = std::max<std::size_t>(12, title.size());
    auto text = fmt::format("\n{:<{}}", title, width);
    for (const auto& key : grid.keys)
        text += fmt::format(" {:>7.7}", key.text);
    for (int query = 0; query < grid.map.queries; ++query) {
        text += fmt::format("\n{:<{}.12}", grid.queries[query].text, width);
        for (const float weight : grid.map.row(query))
            text += fmt::format(" {:>7.3f}", weight);
    }
    return text + '\n';
}

using NamedRecords = std::vector<std::pair<std::string, const AttentionRecord*>>;

std::string toTables(const NamedRecords& records, const std::set<HeadId>& heads, GridOptions options) {
    std::string text;
    for (const auto head : heads)
        for (const auto& [name, record] : records)
            text += toTable(head.name() + (records.size() > 1 ? ' ' + name : ""), gridOf(*record, head, options));
    return text;
}

/// Head by head, because a table takes many times the memory of its text.
std::string toCsvText(const NamedRecords& records, const std::set<HeadId>& heads, GridOptions options) {
    auto text = toCsv({attentionColumns()});
    for (const auto head : heads) {
        CsvTable rows;
        for (const auto& [name, record] : records)
            appendAttentionRows(rows, head, name, gridOf(*record, head, options));
        text += toCsv(rows);
    }
    return text;
}

void requireRoomForText(const NamedRecords& records, const std::set<HeadId>& heads, const Arguments& arguments) {
    // With the spare room of a string that grows by doubling.
    const double bytesPerWeight = std::max(arguments.csv.empty() ? 0 : 200, arguments.json ? 80 : 24);
    double weights = 0;
    for (const auto& [name, record] : records)
        for (const auto head : heads)
            weights += static_cast<double>(record->attention.at(head).weights().size());
    if (weights * bytesPerWeight > static_cast<double>(freeMemory()))
        throw InputError(fmt::format("Writing out {:.0f} weights needs about {:.0f} MB of memory, more than is free. "
                                     "Choose fewer heads (--heads), or shorten the text.",
                                     weights, weights * bytesPerWeight / 1e6));
}

Report run(const Arguments& arguments, const Settings& settings) {
    if (settings.corrupted && arguments.ablation.kind != AblationKind::Patch)
        throw InputError("--corrupted belongs to --ablation patch.");
    Engine engine(arguments);
    const auto workspace = engine.open(arguments);
    const auto& layout = infoOf(workspace).layout;
    const auto heads = HeadMask::parse(arguments.heads, layout).offHeads();
    InspectionRequest request{.text = arguments.text,
                              .pair = arguments.pair,
                              .mask = engine.mask(arguments, workspace),
                              .decoding = arguments.decoding,
                              .wantsReadableTokens = !arguments.json || !arguments.csv.empty(),
                              .corrupted = settings.corrupted,
                              .wantsAttentionBefore = settings.wantsBefore};
    auto inspection = engine.run<Inspection>(&Session::inspect, workspace, request);
    for (const auto& note : inspection.notes)
        printNote(note);

    NamedRecords records{{"after", &inspection}};
    if (settings.wantsBefore)
        records.emplace(records.begin(), "before", &*inspection.original);
    requireRoomForText(records, heads, arguments);
    if (!arguments.csv.empty())
        saveOutput(arguments.csv, toCsvText(records, heads, settings.grid));
    // Programs get the tokens as the vocabulary spells them.
    if (arguments.json && std::exchange(request.wantsReadableTokens, false))
        inspection = engine.run<Inspection>(&Session::inspect, workspace, request);

    Report report{{{"output", inspection.after.text}}, fmt::format("Output: {}\n", inspection.after.text)};
    if (!inspection.mask.isEmpty()) {
        report.json["baseline_output"] = inspection.before.text;
        report.text += fmt::format("With all heads: {}\n", inspection.before.text);
    }
    if (!arguments.json) {
        report.text += toTables(records, heads, settings.grid);
        return report;
    }
    auto after = toJson(inspection, heads, layout, settings.grid);
    for (auto& [key, value] : after.items())
        report.json[key] = std::move(value);
    if (settings.wantsBefore)
        report.json["before"] = toJson(*inspection.original, heads, layout, settings.grid);
    return report;
}

Action declare(Options& options) {
    const auto settings = std::make_shared<Settings>();
    options.inference();
    options.input();
    options.text("--corrupted", settings->corrupted, "The prompt that --ablation patch takes heads' outputs from");
    options.decoding();
    options.heads("Show only these heads");
    options.flag("--words", settings->grid.mergesWords, "Merge subwords: sum over a key's, average over a query's");
    options.flag("--hide-special", settings->grid.hidesSpecial, "Leave out special tokens and the prefix");
    options.flag("--before", settings->wantsBefore, "Also the attention of the model with all its heads");
    options.csv("Also write the weights as CSV, one a row");
    return [settings](const Arguments& arguments) { return run(arguments, *settings); };
}

} // namespace

Command attentionCommand() {
    return {"attention", "Show attention weights for one text",
            "--model my-classifier --text \"A fine film.\" --heads enc.1.0 --words", declare};
}

} // namespace headscope::cli
