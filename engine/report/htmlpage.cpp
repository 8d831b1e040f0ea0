#include "engine/report/htmlpage.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/wording.h"
#include "engine/report/drawings.h"

#include <ranges>
#include <span>

namespace headscope {
namespace {

constexpr std::size_t mostRows = 2000;

constexpr auto pageHead = R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8"/>
<meta name="viewport" content="width=device-width, initial-scale=1"/>
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'"/>
<style>
body { font: 15px/1.45 system-ui, sans-serif; color: #111; background: #fff; max-width: 84em; margin: 2em auto;
       padding: 0 1em; }
p { white-space: pre-line; }
figcaption { font-weight: bold; }
h2 { margin-top: 1.8em; border-bottom: 1px solid #ccc; }
table { border-collapse: collapse; font-size: 90%; }
th, td { padding: 2px 10px 2px 0; text-align: left; vertical-align: top; border-bottom: 1px solid #e4e4e4; }
td.number, th.number { text-align: right; font-variant-numeric: tabular-nums; }
figure { display: inline-block; vertical-align: top; max-width: 100%; margin: 0.8em 1.2em 0.8em 0; }
svg { max-width: 100%; height: auto; }
pre { white-space: pre-wrap; overflow-wrap: anywhere; background: #f4f4f4; padding: 0.6em; font-size: 85%; }
summary { color: #555; cursor: pointer; }
.tiles { font-size: 100%; margin: 1em 0; }
.tiles td { background: #f1f4f8; border: 4px solid #fff; padding: 12px 16px; }
.figure { font-size: 26px; font-weight: bold; }
.scrolls { overflow-x: auto; }
.warning { color: #be2a1d; font-weight: bold; }
</style>
)";

std::string element(std::string_view name, std::string_view text, std::string_view attributes = {}) {
    return concat('<', name, attributes, '>', escapedForXml(text), "</", name, ">");
}

std::string cellOf(const CsvCell& cell) {
    return element("td", cell.shown(), cell.isNumber() ? " class=\"number\"" : "");
}

/// Aligned as its column is.
std::string headingOf(std::span<const CsvRow> rows, std::size_t column, std::string_view title) {
    const auto hasNumber = [column](const CsvRow& row) { return column < row.size() && row[column].isNumber(); };
    return element("th", title, std::ranges::any_of(rows, hasNumber) ? " class=\"number\"" : "");
}

std::string tableForScreen(std::span<const CsvRow> rows) {
    std::string html = "<div class=\"scrolls\"><table>\n";
    for (const auto& row : rows) {
        html += "<tr>";
        for (std::size_t column = 0; column < row.size(); ++column)
            html += &row == rows.data() ? headingOf(rows, column, row[column].shown()) : cellOf(row[column]);
        html += "</tr>\n";
    }
    return html + "</table></div>\n";
}

/// Paper cannot scroll, so each sentence gets a line of its own under its row, and many columns get smaller type.
std::string tableForPaper(std::span<const CsvRow> rows) {
    constexpr std::size_t longestWord = 40, mostRoomyColumns = 8;
    if (rows.empty())
        return {};
    std::vector<std::size_t> columns, sentences;
    for (std::size_t column = 0; column < rows.front().size(); ++column) {
        const auto isLong = [column](const CsvRow& row) {
            return column < row.size() && row[column].shown().size() > longestWord;
        };
        (column > 0 && std::ranges::any_of(rows, isLong) ? sentences : columns).push_back(column);
    }
    const auto titleOf = [&rows](std::size_t column) { return replaceAll(rows.front()[column].shown(), "_", " "); };
    auto html = concat("<table", columns.size() > mostRoomyColumns ? " class=\"dense\"" : "",
                       sentences.empty() ? "" : " width=\"100%\"", "><thead><tr>");
    for (const auto column : columns)
        html += headingOf(rows, column, titleOf(column));
    html += "</tr></thead>\n";
    for (const auto& row : rows.subspan(1)) {
        html += sentences.empty() ? "<tr>" : "<tr bgcolor=\"#f1f4f8\">";
        for (const auto column : columns)
            html += column < row.size() ? cellOf(row[column]) : "<td></td>";
        html += "</tr>\n";
        for (const auto column : sentences)
            if (const auto text = column < row.size() ? row[column].shown() : ""; !text.empty())
                html += concat("<tr><td class=\"sentence\" colspan=\"", columns.size(), "\">",
                               element("b", titleOf(column) + ": "), escapedForXml(text), "</td></tr>\n");
    }
    return html + "</table>\n";
}

} // namespace

HtmlPage::HtmlPage(const std::string& title, bool isForPaper) : m_title(title), m_isForPaper(isForPaper) {}

void HtmlPage::addTiles(const std::vector<Tile>& tiles) {
    m_body += R"(<table class="tiles" width="100%"><tr>)";
    for (const auto& [title, figure, basis] : tiles)
        m_body += concat("<td width=\"", 100 / tiles.size(), "%\">", element("div", title),
                         element("div", figure, " class=\"figure\""), element("div", basis), "</td>");
    m_body += "</tr></table>\n";
}

void HtmlPage::addHeading(std::string_view text) {
    m_body += element("h2", text) + '\n';
}

void HtmlPage::addParagraph(const std::string& text) {
    m_body += text.empty() ? "" : element("p", text) + '\n';
}

void HtmlPage::addWarning(const std::string& text) {
    m_body += text.empty() ? "" : element("p", text, " class=\"warning\"") + '\n';
}

void HtmlPage::addCommand(const std::string& command) {
    if (command.empty())
        return;
    const auto code = element("pre", command);
    m_body += m_isForPaper ? code + '\n' : "<details><summary>Command</summary>" + code + "</details>\n";
}

void HtmlPage::addFacts(const std::vector<std::pair<std::string, std::string>>& facts) {
    m_body += "<table>\n";
    for (const auto& [name, value] : facts)
        if (!value.empty())
            m_body += "<tr>" + element("th", name, " scope=\"row\"") + element("td", value) + "</tr>\n";
    m_body += "</table>\n";
}

void HtmlPage::addTable(const CsvTable& table) {
    const auto rows = std::span(table).first(std::min<std::size_t>(table.size(), mostRows + 1));
    m_body += m_isForPaper ? tableForPaper(rows) : tableForScreen(rows);
    if (table.size() > mostRows + 1)
        addParagraph(concat("These are the first ", spellCount(mostRows), " of ", spellCount(std::ssize(table) - 1),
                            " rows. The command's --csv saves them all."));
}

void HtmlPage::addView(const View& view) {
    m_body += "<figure>" + element("figcaption", view.title) + '\n' + svgOf(view);
    if (const auto* estimates = std::get_if<EstimateRows>(&view.content))
        addTable(estimates->cells());
    else if (const auto* table = std::get_if<CsvTable>(&view.content))
        addTable(*table);
    m_body += "</figure>\n";
}

void HtmlPage::addNumbers(const CsvTable& table) {
    if (m_isForPaper)
        return;
    m_body += "<details><summary>Numbers</summary>";
    addTable(table);
    m_body += "</details>\n";
}

std::string HtmlPage::text() const {
    return pageHead + element("title", m_title) + "\n</head>\n<body>\n" + element("h1", m_title) + '\n' + m_body +
           "</body>\n</html>\n";
}

std::string HtmlPage::fragment() const {
    return R"(<div class="headscope"><style>
.headscope { color: #111; background: #fff; padding: 0.5em; }
.headscope figure { display: inline-block; vertical-align: top; max-width: 100%; margin: 0.5em 1em 0.5em 0; }
.headscope figcaption, .headscope .warning { font-weight: bold; }
.headscope svg { max-width: 100%; height: auto; }
.headscope .scrolls { max-height: 30em; overflow: auto; }
.headscope .warning { color: #be2a1d; }
</style>
)" + m_body +
           "</div>\n";
}

} // namespace headscope
