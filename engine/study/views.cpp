#include "engine/study/views.h"

#include "engine/core/headline.h"
#include "engine/core/strings.h"
#include "engine/core/wording.h"

#include <fmt/format.h>

namespace headscope {
namespace {

CsvTable gridCells(const HeadMap& map) {
    CsvTable table{{"head"}};
    for (int head = 0; head < map.layout.widestLayer(); ++head)
        table.front().emplace_back(fmt::format("{}{}", head, map.marks.empty() ? "" : "  "));
    for (const auto layer : map.layout.layers()) {
        auto& row = table.emplace_back(CsvRow{layer.name()});
        for (HeadId head{layer}; head.index < map.layout.headCount(layer); ++head.index) {
            const auto value = map.values.at(head);
            const char* reason = !map.layout.contains(head) ? "removed" : map.mask.isOff(head) ? "off" : "n/a";
            row.emplace_back(fmt::format("{}{:{}}", value ? fmt::format("{:.4f}", *value) : reason,
                                         map.marks.contains(head) ? map.marks.at(head) : "",
                                         map.marks.empty() ? 0 : 2));
        }
    }
    return table;
}

/// With each cell's text, or else its value.
CsvTable gridCells(const Grid& grid) {
    CsvTable table{{grid.rowTitle}};
    table.front().insert(table.front().end(), grid.columns.begin(), grid.columns.end());
    for (const auto& [name, cells] : grid.rows)
        for (auto& row = table.emplace_back(CsvRow{name}); const auto& [value, text, mask] : cells)
            row.emplace_back(!text.empty() ? text : value ? fmt::format("{:.3f}", *value) : "n/a");
    return table;
}

/// Each with its query between brackets, and the key that it looks at most between braces.
std::string marked(const Excerpts& excerpts) {
    std::string text;
    for (auto excerpt : excerpts) {
        auto& key = (excerpt.keys.empty() ? excerpt.queries : excerpt.keys)[excerpt.peak.key];
        key = fmt::format("{{{}}}", key);
        auto& query = excerpt.queries[excerpt.peak.query];
        query = fmt::format("[{}]", query);
        text += fmt::format(
            "{:.2f}  {}\n", excerpt.peak.weight,
            oneLine(join(excerpt.keys, " ") + (excerpt.keys.empty() ? "" : "  |  ") + join(excerpt.queries, " ")));
    }
    return text + "The token in [] looks at the one in {}, with that weight.\n";
}

/// The first column to the left, and the others to the right.
std::string aligned(const CsvTable& table) {
    std::vector<std::size_t> widths;
    for (const auto& row : table) {
        widths.resize(std::max(widths.size(), row.size()));
        for (std::size_t column = 0; column < row.size(); ++column)
            widths[column] = std::max(widths[column], row[column].shown().size());
    }
    std::string text;
    for (const auto& row : table) {
        for (std::size_t column = 0; column < row.size(); ++column)
            text += fmt::format(fmt::runtime(column == 0 ? "{:<{}}" : "  {:>{}}"), oneLine(row[column].shown()),
                                widths[column]);
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return text;
}

} // namespace

EstimateRows EstimateRows::byMetric(const std::vector<Estimate>& estimates, int examples, bool compares) {
    EstimateRows view{.compares = compares};
    for (const auto& estimate : estimates)
        view.rows.push_back({std::string(metricTitle(estimate.metric)), examples, estimate});
    return view;
}

CsvTable EstimateRows::cells() const {
    CsvTable table{{heading, "examples", "value"}};
    if (compares)
        table.front() = table.front() + CsvRow{"baseline", "change", "95% interval", "p"};
    for (const auto& [name, examples, estimate, standsOut] : rows) {
        auto& row = table.emplace_back(CsvRow{name, examples});
        if (!estimate)
            continue;
        const int decimals = metricDecimals(estimate->metric);
        const auto& interval = estimate->interval;
        row.emplace_back(spellFigure(estimate->value, estimate->metric));
        if (compares)
            row =
                row +
                CsvRow{spellFigure(estimate->baseline, estimate->metric),
                       fmt::format("{:+.{}f}", estimate->change(), decimals),
                       interval ? fmt::format("{0:+.{2}f} to {1:+.{2}f}", interval->low, interval->high, decimals) : "",
                       estimate->pValue ? spellShort(estimate->pValue) : ""};
    }
    return table;
}

std::string toText(const View& view) {
    const auto title = view.title.empty() ? "" : oneLine(view.title) + '\n';
    if (const auto* map = std::get_if<HeadMap>(&view.content))
        return title + aligned(gridCells(*map)) + '\n';
    if (const auto* estimates = std::get_if<EstimateRows>(&view.content))
        return title + aligned(estimates->cells()) + '\n';
    if (const auto* grid = std::get_if<Grid>(&view.content))
        return title + aligned(gridCells(*grid)) + '\n';
    if (const auto* excerpts = std::get_if<Excerpts>(&view.content))
        return title + marked(*excerpts) + '\n';
    if (const auto* bars = std::get_if<Bars>(&view.content)) {
        CsvTable cells{{"", bars->scale}};
        for (const auto& [name, value] : bars->bars)
            cells.push_back({name, fmt::format("{:.3f}", value)});
        return title + aligned(cells) + '\n';
    }
    const auto* table = std::get_if<CsvTable>(&view.content);
    return table ? title + aligned(*table) + '\n' : "";
}

std::string oneLine(std::string text) {
    std::ranges::replace_if(
        text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
    return text;
}

} // namespace headscope
