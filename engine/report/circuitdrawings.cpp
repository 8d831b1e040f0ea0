#include "engine/core/wording.h"
#include "engine/report/drawings.h"
#include "engine/report/svgparts.h"

#include <cmath>
#include <fmt/format.h>
#include <ranges>

namespace headscope::svg {

std::string drawing(const View& view, const Grid& grid) {
    constexpr double left = 70, top = 70, height = 18;
    const auto hasText = [](const Grid::Row& row) { return !row.cells.empty() && !row.cells.front().text.empty(); };
    const double width = std::ranges::any_of(grid.rows, hasText) ? 54 : 26, largest = grid.largest();
    auto parts = label(left - 5, top - 5, "end", grid.rowTitle);
    for (double x = left + width / 2; const auto& column : grid.columns) {
        parts += label(x, top - 5, "start", shortened(column, 14),
                       fmt::format("transform=\"rotate(-45 {} {})\"", x, top - 5));
        x += width;
    }
    double y = top;
    for (const auto& [name, cells] : grid.rows) {
        parts += label(left - 5, y + 13, "end", name);
        for (double x = left; const auto& [value, text, mask] : cells) {
            const double share = value.value_or(0) / largest;
            parts += fmt::format(
                R"(<rect x="{}" y="{}" width="{}" height="{}" fill="{}" stroke="#ddd"><title>{}</title></rect>)", x, y,
                width, height, value ? shade(share) : "#eee", spellShort(value));
            if (!text.empty())
                parts += label(x + width / 2, y + 13, "middle", shortened(text, 10),
                               std::abs(share) > 0.6 ? "fill=\"#fff\"" : "");
            x += width;
        }
        y += height;
    }
    return framed(view, std::max(290.0, left + width * static_cast<double>(grid.columns.size()) + 50), y + 40,
                  parts + colourScale(left, y, largest, true, grid.scale));
}

std::string drawing(const View& view, const Bars& bars) {
    constexpr double left = 120, longest = 240, height = 16;
    double largest = 0, y = 0;
    for (const auto& bar : bars.bars)
        largest = std::max(largest, bar.value);
    std::string parts;
    for (const auto& [name, value] : bars.bars) {
        const double length = largest > 0 ? longest * std::max(0.0, value) / largest : 0;
        parts += label(left - 5, y + 12, "end", shortened(name, 20)) +
                 fmt::format(R"(<rect x="{}" y="{}" width="{:.1f}" height="12" fill="{}"/>)", left, y + 2, length,
                             shade(1)) +
                 label(left + length + 4, y + 12, "start", fmt::format("{:.3f}", value));
        y += height;
    }
    return framed(view, left + longest + 50, y + 20, parts + label(left, y + 14, "start", bars.scale));
}

std::string drawing(const View& view, const Circuit& circuit) {
    constexpr double margin = 24, width = 860, height = 380;
    const Circuit main{circuit.mainEdges()};
    const auto spots = main.layOut();
    const auto placeOf = [&spots](const CircuitNode& node) {
        return std::pair(margin + width * spots.at(node).x, margin + height * spots.at(node).y);
    };
    const double largest = circuit.largestEffect();
    std::string parts;
    for (const auto& edge : main.edges | std::views::reverse) {
        const auto [x1, y1] = placeOf(edge.sender);
        const auto [x2, y2] = placeOf(edge.receiver.node);
        const double strength = std::abs(edge.effect()) / largest;
        const auto inlet = edge.receiver.inlet;
        parts += fmt::format(
            R"(<path d="M{0:.1f} {1:.1f}C{4:.1f} {1:.1f} {4:.1f} {3:.1f} {2:.1f} {3:.1f}" fill="none" )"
            R"(stroke="{5}" stroke-width="{6:.1f}" stroke-opacity="{7:.2f}"{8}><title>{9}: {10:+.3f}</title></path>)",
            x1, y1, x2, y2, (x1 + x2) / 2, shade(std::copysign(1, edge.effect())), 0.4 + 5 * std::sqrt(strength),
            0.25 + 0.75 * std::sqrt(strength),
            inlet == Inlet::Query ? R"( stroke-dasharray="8 4")"
            : inlet == Inlet::Key ? R"( stroke-dasharray="2 4")"
                                  : "",
            edge.name(), edge.effect());
    }
    for (const auto& node : spots | std::views::keys) {
        const auto [x, y] = placeOf(node);
        parts += fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="36" height="18" rx="4" fill="{}" stroke="#666"/>)",
                             x - 18, y - 9, node.isHead() ? "#fff" : "#e4e4e4") +
                 label(x, y + 4, "middle", node.label());
    }
    return framed(view, width + 2 * margin, height + 2 * margin + 20,
                  parts + label(5, height + 2 * margin + 12, "start",
                                "Red edges help the answer, and blue ones work against it. Dashed edges go "
                                "to a query, and dotted ones to a key. m is a feed-forward."));
}

std::string drawing(const View&, const Excerpts& excerpts) {
    constexpr double deepestShade = 0.6;
    std::string html = "<p>The shading is the attention from the underlined token.</p>";
    for (const auto& excerpt : excerpts) {
        const auto weights = excerpt.weightsFrom(excerpt.peak.query);
        const auto lineOf = [&](const std::vector<std::string>& tokens, bool areKeys, bool areQueries) {
            std::string line;
            for (int index = 0; index < std::ssize(tokens); ++index) {
                const auto token = escapedForXml(tokens[index]);
                line += fmt::format(R"(<span style="background-color:{}">{}</span> )",
                                    shade(areKeys ? deepestShade * weights[index] : 0),
                                    areQueries && index == excerpt.peak.query ? "<u><b>" + token + "</b></u>" : token);
            }
            return line;
        };
        html += fmt::format("<p><b>{}: {:.2f}</b><br/>{}{}</p>\n", escapedForXml(excerpt.heading), excerpt.peak.weight,
                            excerpt.keys.empty() ? "" : lineOf(excerpt.keys, true, false) + "<br/>",
                            lineOf(excerpt.queries, excerpt.keys.empty(), true));
    }
    return html;
}

} // namespace headscope::svg
