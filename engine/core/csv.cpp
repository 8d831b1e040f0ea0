#include "engine/core/csv.h"

#include "engine/core/strings.h"

#include <charconv>
#include <cmath>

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

CsvRow followedBy(CsvRow row, const CsvRow& more) {
    row.insert(row.end(), more.begin(), more.end());
    return row;
}

} // namespace

CsvCell::CsvCell(std::string_view text) : m_text((looksLikeFormula(text) ? "'" : "") + std::string(text)) {
    // Some locales split at semicolons, after which a formula could begin.
    if (m_text.find_first_of(",;\"\t\r\n") != std::string::npos)
        m_text = '"' + replaceAll(m_text, "\"", "\"\"") + '"';
}

CsvCell::CsvCell(double number) {
    std::array<char, 32> digits{};
    if (std::isfinite(number))
        m_text.assign(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

CsvRow headColumns(const CsvRow& more) {
    return followedBy({"name", "kind", "layer", "head"}, more);
}

CsvRow headRow(HeadId head, const CsvRow& more) {
    return followedBy({head.name(), kindName(head.layer.kind), head.layer.index, head.index}, more);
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

} // namespace headscope
