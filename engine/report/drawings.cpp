#include "engine/report/drawings.h"

#include "engine/core/strings.h"
#include "engine/core/wording.h"
#include "engine/report/svgparts.h"
#include "engine/text/bytes.h"

#include <cmath>
#include <fmt/format.h>

namespace headscope {
namespace svg {
namespace {

/// Okabe and Ito's, which the colour-blind can tell apart.
constexpr std::array seriesColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};
constexpr double plotLeft = 70, plotWidth = 440, plotHeight = 240;

std::string line(double x1, double y1, double x2, double y2, std::string_view colour) {
    return fmt::format(R"(<path d="M{:.1f} {:.1f}L{:.1f} {:.1f}" stroke="{}"/>)", x1, y1, x2, y2, colour);
}

std::string dot(double x, double y, std::string_view colour) {
    return fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3" fill="{}"/>)", x, y, colour);
}

/// A range of values, and round ones within it.
struct Axis {
    double low = HUGE_VAL;
    double high = -HUGE_VAL;

    void include(double value) {
        if (std::isfinite(value))
            *this = {std::min(low, value), std::max(high, value)};
    }
    double span() const { return high > low ? high - low : 1; }
    /// From 0 to 1, with a margin.
    double place(double value) const { return std::clamp(0.04 + 0.92 * (value - low) / span(), 0.0, 1.0); }
    std::vector<double> ticks() const {
        const double power = std::pow(10, std::floor(std::log10(span() / 2)));
        const double step = span() / power > 12 ? 5 * power : span() / power > 6 ? 2 * power : power;
        std::vector<double> ticks;
        for (int index = 0; index < 12 && (std::ceil(low / step) + index) * step <= high; ++index)
            ticks.push_back((std::ceil(low / step) + index) * step + 0.0);
        return ticks;
    }
    /// Of an axis of logarithms.
    std::vector<double> powersOfTen() const {
        std::vector<double> powers;
        for (int index = 0; std::ceil(low) + index <= high; ++index)
            powers.push_back(std::pow(10, std::ceil(low) + index));
        return powers;
    }
};

} // namespace

static std::string drawing(const View& view, const HeadMap& map) {
    constexpr int cell = 22;
    Axis sizes{0, 0};
    for (const auto& [head, value] : map.values.values())
        sizes.include(std::abs(value));
    std::string parts;
    for (int head = 0; head < map.layout.widestLayer(); ++head)
        parts += label(plotLeft + (head + 0.5) * cell, 11, "middle", std::to_string(head));
    int top = 16;
    for (const auto layer : map.layout.layers()) {
        parts += label(plotLeft - 5, top + 15, "end", layer.name());
        for (const auto head : map.layout.heads(layer)) {
            const auto value = map.values.at(head);
            const double left = plotLeft + head.index * cell, share = value.value_or(0) / sizes.span();
            parts += fmt::format(
                R"(<rect x="{0}" y="{1}" width="{2}" height="{2}" fill="{3}" stroke="#ddd"><title>{4}: {5}</title></rect>)",
                left, top, cell, value ? shade(share) : "#eee", head.name(), spellShort(value));
            if (map.mask.isOff(head) || map.marks.contains(head))
                parts += label(left + cell / 2.0, top + 15, "middle",
                               map.mask.places().contains(head) ? "/"
                               : map.mask.isOff(head)           ? "×"
                                                                : map.marks.at(head),
                               std::abs(share) > 0.6 ? "fill=\"#fff\"" : "");
        }
        top += cell;
    }
    return framed(view, std::max(290.0, plotLeft + cell * map.layout.widestLayer() + 2), top + 40,
                  parts + colourScale(plotLeft, top, sizes.high, map.isSigned, map.scale));
}

static std::string drawing(const View& view, const Chart& chart) {
    const auto scaled = [&chart](double value) { return chart.isXLogarithmic ? std::log10(value) : value; };
    Axis x, y;
    for (const auto& series : chart.series) {
        for (const auto& point : series.points) {
            x.include(scaled(point.x));
            for (const double value : {point.y, point.range.value_or(Interval{point.y, point.y}).low,
                                       point.range.value_or(Interval{point.y, point.y}).high})
                y.include(value);
        }
    }
    const auto across = [&](double value) { return plotLeft + plotWidth * x.place(scaled(value)); };
    const auto down = [&y](double value) { return plotHeight * (1 - y.place(value)); };
    auto parts = label(plotLeft + plotWidth / 2, plotHeight + 32, "middle", chart.xTitle) +
                 label(-plotHeight / 2, 12, "middle", chart.yTitle, "transform=\"rotate(-90)\"");
    for (const double tick : chart.isXLogarithmic ? x.powersOfTen() : x.ticks())
        parts += line(across(tick), 0, across(tick), plotHeight, "#e4e4e4") +
                 label(across(tick), plotHeight + 14, "middle", fmt::format("{:g}", tick));
    for (const double tick : y.ticks())
        parts += line(plotLeft, down(tick), plotLeft + plotWidth, down(tick), "#e4e4e4") +
                 label(plotLeft - 5, down(tick) + 4, "end", fmt::format("{:g}", tick));
    double legend = 0;
    for (std::size_t index = 0; const auto& [name, points] : chart.series) {
        const auto* colour = seriesColours.at(index++ % seriesColours.size());
        std::string path;
        for (const auto& point : points) {
            if (!std::isfinite(point.y))
                continue;
            path += fmt::format("{:.1f},{:.1f} ", across(point.x), down(point.y));
            parts += points.size() <= 30 ? dot(across(point.x), down(point.y), colour) : "";
            if (point.range)
                parts +=
                    line(across(point.x), down(point.range->low), across(point.x), down(point.range->high), colour);
        }
        legend += 14;
        parts += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}"/>)", path, colour) +
                 dot(plotLeft + plotWidth + 12, legend - 4, colour) +
                 label(plotLeft + plotWidth + 20, legend, "start", name);
    }
    return framed(view, plotLeft + plotWidth + 170, std::max(plotHeight + 40, legend + 6), parts);
}

/// Changes with their intervals, where several rows have one metric.
static std::string drawing(const View& view, const EstimateRows& estimates) {
    constexpr double left = 190, rowHeight = 16;
    std::set<Metric> metrics;
    Axis x{0, 0};
    for (const auto& row : estimates.rows) {
        if (!row.estimate)
            continue;
        metrics.insert(row.estimate->metric);
        const auto [low, high] = row.estimate->interval.value_or(Interval());
        for (const double value : {row.estimate->change(), low, high})
            x.include(value);
    }
    if (!estimates.compares || metrics.size() != 1 || estimates.rows.size() < 2)
        return {};
    const double bottom = rowHeight * static_cast<double>(estimates.rows.size());
    const auto across = [&x](double value) { return left + plotWidth * x.place(value); };
    auto parts = label(left + plotWidth / 2, bottom + 32, "middle",
                       fmt::format("change in {}, with its 95% interval", metricTitle(*metrics.begin())));
    for (const double tick : x.ticks())
        parts += line(across(tick), 0, across(tick), bottom, tick == 0 ? "#888" : "#e4e4e4") +
                 label(across(tick), bottom + 14, "middle", fmt::format("{:g}", tick));
    double y = -rowHeight / 2;
    for (const auto& [name, examples, estimate, standsOut] : estimates.rows) {
        const auto* colour = seriesColours.at(standsOut ? 1 : 0);
        y += rowHeight;
        parts += label(left - 5, y + 4, "end", shortened(name, 30));
        if (estimate && std::isfinite(estimate->change()))
            parts += dot(across(estimate->change()), y, colour) +
                     (estimate->interval
                          ? line(across(estimate->interval->low), y, across(estimate->interval->high), y, colour)
                          : "");
    }
    return framed(view, left + plotWidth + 20, bottom + 40, parts);
}

static std::string drawing(const View&, const CsvTable&) {
    return {};
}

} // namespace svg

std::string svgOf(const View& view) {
    return std::visit([&view](const auto& content) { return svg::drawing(view, content); }, view.content);
}

std::string escapedForXml(std::string_view text) {
    auto escaped = repairedUtf8(text);
    std::ranges::replace_if(
        escaped, [](unsigned char byte) { return byte < ' ' && byte != '\n' && byte != '\t'; }, ' ');
    for (const auto& [from, to] : {std::pair{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}})
        escaped = replaceAll(std::move(escaped), from, to);
    return escaped;
}

} // namespace headscope
