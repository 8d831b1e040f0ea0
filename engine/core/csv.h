#pragma once

#include "engine/core/headid.h"

#include <optional>
#include <vector>

namespace headscope {

/// One cell as a CSV file has it.
class CsvCell {
public:
    CsvCell() = default;
    /// Text that a spreadsheet would run as a formula gets a leading apostrophe.
    CsvCell(std::string_view text);
    CsvCell(const std::string& text) : CsvCell(std::string_view(text)) {}
    CsvCell(const char* text) : CsvCell(std::string_view(text)) {}
    /// In full precision, whatever the locale. Empty if it is missing or not finite.
    CsvCell(double number);
    CsvCell(std::optional<double> number) : CsvCell(number ? CsvCell(*number) : CsvCell()) {}
    CsvCell(int number) : m_text(std::to_string(number)) {}

    const std::string& text() const { return m_text; }

private:
    std::string m_text;
};

using CsvRow = std::vector<CsvCell>;
/// The header first.
using CsvTable = std::vector<CsvRow>;

/// "name", "kind", "layer" and "head", then `more`.
CsvRow headColumns(const CsvRow& more);
CsvRow headRow(HeadId head, const CsvRow& more);

std::string toCsv(const CsvTable& table);

} // namespace headscope
