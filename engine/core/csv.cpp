#include "engine/core/csv.h"

#include "engine/core/strings.h"

#include <charconv>
#include <cmath>
#include <fmt/format.h>

namespace headscope {
namespace {

bool looksLikeFormula(std::string_view text) {
    if (text.starts_with('\t') || text.starts_with('\r'))
        return true;
    // Spreadsheets may skip leading space. A signed number is harmless.
    const auto start = text.find_first_not_of(" \n\t\r");
    const bool isSignedNumber = text.size() > 1 && (text.front() == '+' || text.front() == '-') &&
                                text.find_first_not_of("0123456789.", 1) == std::string_view::npos;
    return start != std::string_view::npos && std::string_view("=+-@").find(text[start]) != std::string_view::npos &&
           !isSignedNumber;
}

} // namespace

std::string CsvCell::shown() const {
    return m_isNumber && m_plain.find('.') != std::string::npos ? fmt::format("{:.5g}", *parseNumber(m_plain))
                                                                : m_plain;
}

std::string CsvCell::text() const {
    const auto text = (!m_isNumber && looksLikeFormula(m_plain) ? "'" : "") + m_plain;
    // Some locales split at semicolons, after which a formula could begin.
    return text.find_first_of(",;\"\t\r\n") == std::string::npos ? text : '"' + replaceAll(text, "\"", "\"\"") + '"';
}

CsvRow operator+(CsvRow row, const CsvRow& more) {
    row.insert(row.end(), more.begin(), more.end());
    return row;
}

CsvCell::CsvCell(double number) : m_isNumber(std::isfinite(number)) {
    std::array<char, 32> digits{};
    if (m_isNumber)
        m_plain.assign(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

CsvRow headColumns(const CsvRow& more) {
    return CsvRow{"name", "kind", "layer", "head"} + more;
}

CsvRow headRow(HeadId head, const CsvRow& more) {
    return CsvRow{head.name(), kindName(head.layer.kind), head.layer.index, head.index} + more;
}

std::string toCsv(const CsvTable& table) {
    std::string text;
    for (const auto& row : table) {
        for (std::size_t column = 0; column < row.size(); ++column)
            text.append(column > 0 ? "," : "").append(row[column].text());
        text += '\n';
    }
    return text;
}

CsvRow withEstimateColumns(CsvRow row) {
    row.insert(row.end(), {"metric", "value", "baseline", "delta", "interval_low", "interval_high", "p_value"});
    return row;
}

CsvRow withEstimate(CsvRow row, const Estimate& estimate, bool isFinal) {
    const auto& interval = estimate.interval;
    row.insert(row.end(), {metricName(estimate.metric), estimate.value, estimate.baseline, estimate.change(),
                           interval ? interval->low : CsvCell(), interval ? interval->high : CsvCell(),
                           isFinal ? estimate.pValue : std::nullopt});
    return row;
}

} // namespace headscope
