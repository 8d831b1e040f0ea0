#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/data/formats/tablereaders.h"
#include "engine/data/formats/xmlfile.h"
#include "engine/data/header.h"
#include "engine/data/sources/archive.h"
#include "engine/data/sources/filechoice.h"

#include <algorithm>
#include <charconv>
#include <fmt/format.h>
#include <map>

namespace headscope {
namespace {

/// Excel writes a character that XML lacks as "_x000D_".
std::string withoutExcelEscapes(std::string_view text) {
    std::string plain;
    for (auto at = text.find("_x"); at != std::string_view::npos; at = text.find("_x")) {
        const auto code = text.substr(at + 2, 5);
        std::uint16_t point = 0;
        const bool isEscape = code.size() == 5 && code.back() == '_' &&
                              std::from_chars(code.data(), &code.back(), point, 16).ptr == &code.back() &&
                              (point < 0xD800 || point > 0xDFFF);
        plain.append(text.substr(0, at)).append(isEscape ? encodeUtf8(std::u32string(1, point)) : "_x");
        text.remove_prefix(at + (isEscape ? 7 : 2));
    }
    return replaceAll(plain.append(text), "\r\n", "\n");
}

/// Plain or in runs, without the readings that Japanese text carries.
std::string richText(XmlFile& file, const pugi::xml_node& item) {
    std::string text = item.child("t").text().get();
    for (const auto& run : item.children("r"))
        text += run.child("t").text().get();
    return withoutExcelEscapes(file.checked(item, text));
}

/// 27 for "AB3".
std::size_t columnOfReference(std::string_view reference) {
    std::size_t column = 0;
    for (const char letter : reference.substr(0, std::min<std::size_t>(reference.find_first_of("0123456789"), 4)))
        column = 26 * column + (letter & 31);
    return std::max<std::size_t>(column, 1) - 1;
}

class Workbook {
public:
    struct Sheet {
        std::string name;
        std::string file;
        bool isHidden = false;
    };

    explicit Workbook(const DataPiece& piece) : m_piece(piece) {
        const auto links = unpack("xl/_rels/workbook.xml.rels"), book = unpack("xl/workbook.xml");
        const XmlFile linkFile(piece.path, links);
        std::map<std::string_view, std::string> fileOfId;
        for (const auto& link : linkFile.root().children("Relationship")) {
            const auto file = (fs::path("/xl") / link.attribute("Target").value()).lexically_normal().relative_path();
            const std::string_view type = link.attribute("Type").value();
            if (type.ends_with("/worksheet"))
                fileOfId[link.attribute("Id").value()] = file;
            else if (type.ends_with("/sharedStrings") && m_strings.empty())
                readStrings(file);
        }
        XmlFile bookFile(piece.path, book);
        for (const auto& sheet : bookFile.root().child("sheets").children("sheet"))
            for (const auto& attribute : sheet.attributes())
                if (std::string_view(attribute.name()).ends_with(":id") && fileOfId.contains(attribute.value()))
                    sheets.push_back({bookFile.checked(sheet, sheet.attribute("name").value()),
                                      fileOfId[attribute.value()],
                                      sheet.attribute("state").as_string("visible") != std::string_view("visible")});
    }

    /// As its CSV export would be, with every row as wide as the widest.
    Table read(const Sheet& sheet, std::vector<std::string>& notes) {
        const auto text = unpack(sheet.file);
        XmlFile file(m_piece.path, text);
        Table sparse(m_piece.path);
        std::size_t first = DataLimits::columns, width = 0;
        std::int64_t line = 0;
        int withoutValue = 0;
        for (const auto& row : file.root().child("sheetData").children("row")) {
            line = std::clamp<std::int64_t>(row.attribute("r").as_llong(line + 1), line + 1, line + DataLimits::rows);
            sparse.startRow(static_cast<int>(std::min<std::int64_t>(line, DataLimits::rows)));
            std::size_t next = 0;
            for (const auto& cell : row.children("c")) {
                const auto column = cell.attribute("r") ? columnOfReference(cell.attribute("r").value()) : next;
                next = column + 1;
                const auto value = valueOf(file, cell);
                withoutValue += std::string_view(cell.attribute("t").value()) == "e" ||
                                        (cell.child("f") && !*cell.child_value("v") && !cell.attribute("t"))
                                    ? 1
                                    : 0;
                if (value.empty())
                    continue;
                // Each use of a shared string counts.
                requireWithinFileLimit(m_piece.path, m_textBytes += value.size());
                sparse.addCell(column, value);
                first = std::min(first, column);
                width = std::max(width, next);
            }
            sparse.finishRowUnlessBlank();
        }
        if (withoutValue > 0)
            notes.push_back(concat(
                "Cells read as empty because they hold an error, or a formula that was never computed: ", withoutValue,
                "."));
        return filled(sparse, first, width);
    }

    std::vector<Sheet> sheets;

private:
    std::string unpack(const std::string& name) {
        auto files = unpackFiles(m_piece.path, m_piece.bytes, {name}, DataLimits::fileBytes - m_unpackedBytes);
        if (files.empty())
            throw InputError(m_piece.path.string(),
                             " is not a whole .xlsx workbook. Save it again, as .xlsx or 'CSV UTF-8'.");
        m_unpackedBytes += files[name].size();
        return std::move(files[name]);
    }

    void readStrings(const std::string& name) {
        const auto text = unpack(name);
        XmlFile file(m_piece.path, text);
        for (const auto& item : file.root().children("si"))
            m_strings.push_back(richText(file, item));
    }

    std::string valueOf(XmlFile& file, const pugi::xml_node& cell) const {
        const std::string_view type = cell.attribute("t").as_string("n"), value = cell.child_value("v");
        if (type == "inlineStr")
            return richText(file, cell.child("is"));
        if (type == "e" || value.empty())
            return {};
        if (type == "b")
            return value == "0" ? "false" : "true";
        // Excel stores seventeen digits, and shows fifteen.
        if (const auto number = parseNumber(value); number && type == "n")
            return fmt::format("{:.15g}", *number);
        if (type != "s")
            return withoutExcelEscapes(file.checked(cell, std::string(value)));
        const auto index = static_cast<std::size_t>(parseInteger(value).value_or(-1));
        if (index >= m_strings.size())
            throw InputError(m_piece.path.string(),
                             " is damaged: a cell refers to a text that is missing. Save it again.");
        return m_strings[index];
    }

    static Table filled(const Table& sparse, std::size_t first, std::size_t width) {
        if (sparse.rowCount() > 0 && sparse.rowCount() * (width - first) > DataLimits::cells)
            throw InputError(sparse.path.string(), " spans more than the limit of ", DataLimits::cells,
                             " cells. Delete what lies beside the table.");
        Table table(sparse.path);
        table.isPositional = true;
        table.emptyLines = sparse.emptyLines;
        for (std::size_t row = 0; row < sparse.rowCount(); ++row) {
            table.startRow(sparse.line(row));
            for (auto column = first; column < width; ++column)
                table.addCell(column - first, sparse.cell(row, column));
        }
        return table;
    }

    const DataPiece& m_piece;
    std::vector<std::string> m_strings;
    std::uint64_t m_unpackedBytes = 0;
    std::uint64_t m_textBytes = 0;
};

} // namespace

Table readWorkbook(const DataPiece& piece, const DataOptions& options, std::vector<std::string>& notes) {
    struct Candidate {
        std::string name;
        Table table;
        std::vector<std::string> notes;
    };
    Workbook workbook(piece);
    std::vector<Candidate> candidates;
    std::vector<std::string> names;
    for (const auto& sheet : workbook.sheets) {
        Candidate candidate{sheet.name, Table()};
        const bool isWanted = piece.part.empty() ? !sheet.isHidden : asciiLower(sheet.name) == asciiLower(piece.part);
        if (isWanted)
            candidate.table = workbook.read(sheet, candidate.notes);
        if (!piece.part.empty() || candidate.table.rowCount() > 0)
            names.push_back(sheet.name);
        if (isWanted && (!piece.part.empty() || candidate.table.rowCount() > 0))
            candidates.push_back(std::move(candidate));
    }
    if (names.empty())
        return Table(piece.path);
    // Beside the examples there is often a sheet of remarks or totals.
    if (candidates.size() > 1)
        std::erase_if(candidates, [&options](const Candidate& candidate) {
            const auto header = findNamedHeader(candidate.table, options);
            return !header || header->score < 2;
        });
    if (candidates.size() != 1)
        throw InputError(piece.path.string(), " has the sheets ", listSome(names),
                         ". Choose one: ", piece.path.string(), ':', names.front());
    if (piece.part.empty() && names.size() > 1)
        notes.push_back(concat("Of the sheets ", listSome(names), ", only '", candidates.front().name,
                               "' has a column of texts, and is read. To choose another, add its name after a colon."));
    std::ranges::move(candidates.front().notes, std::back_inserter(notes));
    return std::move(candidates.front().table);
}

} // namespace headscope
