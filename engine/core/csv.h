#pragma once

#include "engine/core/evaluation.h"

#include <optional>
#include <vector>

namespace headscope {

/// A text or a number in a table.
class CsvCell {
public:
    CsvCell() = default;
    CsvCell(std::string_view text) : m_plain(text) {}
    CsvCell(const std::string& text) : m_plain(text) {}
    CsvCell(const char* text) : m_plain(text) {}
    /// In full precision, whatever the locale. Empty if it is missing or not finite.
    CsvCell(double number);
    CsvCell(std::optional<double> number) : CsvCell(number ? CsvCell(*number) : CsvCell()) {}
    CsvCell(int number) : CsvCell(std::int64_t{number}) {}
    CsvCell(std::int64_t number) : m_plain(std::to_string(number)), m_isNumber(true) {}

    bool isNumber() const { return m_isNumber; }
    const std::string& plain() const { return m_plain; }
    /// For people, with a fraction rounded to five digits.
    std::string shown() const;
    /// As a CSV file has it. Text that a spreadsheet would run as a formula gets a leading apostrophe.
    std::string text() const;

private:
    std::string m_plain;
    bool m_isNumber = false;
};

using CsvRow = std::vector<CsvCell>;
/// The header first.
using CsvTable = std::vector<CsvRow>;

CsvRow operator+(CsvRow row, const CsvRow& more);
/// "name", "kind", "layer" and "head", then `more`.
CsvRow headColumns(const CsvRow& more);
CsvRow headRow(HeadId head, const CsvRow& more);

std::string toCsv(const CsvTable& table);

/// An estimate's columns, after those of `row`.
CsvRow withEstimateColumns(CsvRow row);
/// Only a final estimate has its p-value.
CsvRow withEstimate(CsvRow row, const Estimate& estimate, bool isFinal = true);

} // namespace headscope
