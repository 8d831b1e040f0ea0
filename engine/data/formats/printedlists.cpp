#include "engine/data/formats/printedlists.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/data/columnclues.h"
#include "engine/data/formats/node.h"

#include <charconv>

namespace headscope {
namespace {

class LiteralReader {
public:
    explicit LiteralReader(std::string_view text) : m_rest(text) {}

    std::optional<Node> whole() {
        auto node = value(0);
        skipGaps();
        return m_rest.empty() ? std::move(node) : std::nullopt;
    }

private:
    /// NumPy puts no commas between items.
    void skipGaps() { m_rest.remove_prefix(std::min(m_rest.size(), m_rest.find_first_not_of(", \t\r\n"))); }

    bool takes(std::string_view start) {
        skipGaps();
        const bool isThere = m_rest.starts_with(start);
        m_rest.remove_prefix(isThere ? start.size() : 0);
        return isThere;
    }

    std::optional<Node> value(std::size_t depth) {
        if (depth > DataLimits::nesting)
            return std::nullopt;
        if (takes("["))
            return members(Node::Kind::List, "]", depth);
        if (takes("{"))
            return members(Node::Kind::Object, "}", depth);
        if (takes("array(") || takes("list(")) {
            auto inner = value(depth + 1);
            m_rest.remove_prefix(std::min(m_rest.size(), m_rest.find(')')));
            return takes(")") ? std::move(inner) : std::nullopt;
        }
        if (m_rest.starts_with('\'') || m_rest.starts_with('"'))
            return quoted();
        const std::string word(m_rest.substr(0, m_rest.find_first_of(",]}: \t\r\n")));
        m_rest.remove_prefix(word.size());
        const auto lower = asciiLower(word);
        if (lower == "none" || lower == "null" || lower == "nan")
            return Node();
        if (lower == "true" || lower == "false" || parseNumber(word))
            return Node{.kind = Node::Kind::Scalar, .text = lower};
        return std::nullopt;
    }

    std::optional<Node> members(Node::Kind kind, std::string_view end, std::size_t depth) {
        Node node{kind};
        while (!takes(end)) {
            const auto key = node.isObject() ? value(depth + 1) : Node();
            auto member = key && (node.isList() || takes(":")) ? value(depth + 1) : std::nullopt;
            if (!member)
                return std::nullopt;
            member->key = key->text;
            node.children.push_back(std::move(*member));
        }
        return node;
    }

    char next() {
        const char byte = m_rest.front();
        m_rest.remove_prefix(1);
        return byte;
    }

    std::optional<char32_t> hexadecimal(std::size_t digits) {
        std::uint32_t point = 0;
        const auto own = m_rest.substr(0, digits);
        if (own.size() < digits ||
            std::from_chars(own.data(), own.data() + own.size(), point, 16).ptr != own.data() + own.size())
            return std::nullopt;
        m_rest.remove_prefix(digits);
        return point;
    }

    /// What follows a backslash.
    std::optional<char32_t> escaped() {
        constexpr std::string_view letters = "nrtbf\\'\"/";
        constexpr std::string_view meanings = "\n\r\t\b\f\\'\"/";
        const char letter = m_rest.empty() ? '?' : next();
        if (const auto place = letters.find(letter); place != std::string_view::npos)
            return meanings[place];
        auto point = letter == 'x'   ? hexadecimal(2)
                     : letter == 'u' ? hexadecimal(4)
                     : letter == 'U' ? hexadecimal(8)
                                     : std::nullopt;
        // JSON writes a character beyond 16 bits as two halves.
        if (point && *point >> 10 == 0xD800 >> 10 && m_rest.starts_with("\\u")) {
            m_rest.remove_prefix(2);
            const auto low = hexadecimal(4).value_or(0);
            if (low >> 10 == 0xDC00 >> 10)
                point = 0x10000 + ((*point & 0x3FF) << 10) + (low & 0x3FF);
        }
        return point && *point <= 0x10FFFF && *point >> 11 != 0xD800 >> 11 ? point : std::nullopt;
    }

    std::optional<Node> quoted() {
        Node node{Node::Kind::Scalar};
        for (const char quote = next(); !m_rest.empty();) {
            const char byte = next();
            if (byte == quote)
                return node;
            if (byte != '\\')
                node.text += byte;
            else if (const auto point = escaped())
                node.text += encodeUtf8(std::u32string(1, *point));
            else
                break;
        }
        return std::nullopt;
    }

    std::string_view m_rest;
};

/// Not "[deleted]", nor "[1] A footnote".
bool looksLikeList(const std::string& cell) {
    return cell.size() > 1 && (cell.front() == '[' || cell.front() == '{') &&
           (cell.back() == ']' || cell.back() == '}') &&
           (std::isalpha(static_cast<unsigned char>(cell[1])) == 0 || cell.starts_with("[array(") ||
            cell.starts_with("[list("));
}

bool holdsPrintedLists(const Table& table, std::size_t column) {
    static const auto names =
        split("messages conversations conversation chat history choices options endings tokens words nertags postags "
              "upos tags labels "
              "positive positives pos negative negatives neg passages documents docs scores relevance",
              ' ');
    if (std::ranges::count(names, plainName(table.columns[column])) == 0)
        return false;
    for (std::size_t row = 0; row < table.rowCount(); ++row)
        if (const auto cell = trimmed(table.cell(row, column)); !cell.empty())
            return table.valueCount(row, column) == 1 && looksLikeList(cell);
    return false;
}

} // namespace

void expandPrintedLists(Table& table) {
    std::vector<bool> isPrinted(table.columns.size());
    for (std::size_t column = 0; table.hasNames && column < isPrinted.size(); ++column)
        isPrinted[column] = holdsPrintedLists(table, column);
    if (std::ranges::count(isPrinted, true) == 0)
        return;
    Table expanded(table.path);
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        if (table.filledWidth(row) > table.columns.size())
            throw InputError(table.place(row), "the row has more cells than the header. Put each list in quotes.");
        expanded.startRow(table.line(row));
        for (std::size_t column = 0; column < std::min(table.width(row), isPrinted.size()); ++column) {
            const auto& name = table.columns[column];
            for (const auto& cell : table.values(row, column)) {
                if (isPrinted[column] && isBlank(cell))
                    continue;
                if (!isPrinted[column])
                    expanded.addCell(name, cell);
                else if (const auto node = LiteralReader(cell).whole())
                    addValues(expanded, *node, name);
                else
                    throw InputError(
                        table.place(row), "'", excerpt(name), "' holds lists, but '", excerpt(cell),
                        "' is not a whole one. Save the data as JSONL or Parquet, which keep lists as they are.");
            }
        }
        expanded.finishRow();
    }
    expanded.hasNames = true;
    table = std::move(expanded);
}

} // namespace headscope
