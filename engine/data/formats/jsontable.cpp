#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/data/formats/node.h"
#include "engine/data/formats/tablereaders.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace headscope {
namespace {

using Json = nlohmann::json;

/// Python writes NaN and Infinity, which JSON lacks. They are missing values.
std::string withNullsForFloats(std::string text) {
    if (text.find("NaN") == std::string::npos && text.find("Infinity") == std::string::npos)
        return text;
    std::string plain;
    plain.reserve(text.size());
    bool isInString = false;
    for (std::string_view rest = text; !rest.empty();) {
        const std::size_t word = isInString                      ? 0
                                 : rest.starts_with("NaN")       ? 3
                                 : rest.starts_with("Infinity")  ? 8
                                 : rest.starts_with("-Infinity") ? 9
                                                                 : 0;
        const auto next = rest.substr(0, word > 0 ? word : rest.front() == '\\' ? 2 : 1);
        isInString = isInString != (next == "\"");
        plain += word > 0 ? "null" : next;
        rest.remove_prefix(next.size());
    }
    return plain;
}

/// Reads one value after another, so JSONL is no special case.
class ValueReader : public nlohmann::json_sax<Json> {
public:
    ValueReader(fs::path path, std::string text)
        : m_path(std::move(path)), m_stream(withNullsForFloats(std::move(text))), m_lines(m_stream.view()) {}

    bool hasMore() {
        auto& buffer = *m_stream.rdbuf();
        while (std::string_view(" \t\r\n,").find(static_cast<char>(buffer.sgetc())) != std::string_view::npos)
            buffer.sbumpc();
        return buffer.sgetc() != EOF;
    }

    Node next() {
        m_open = {Node{.line = line()}};
        m_values = 0;
        Json::sax_parse<std::istream&, Json::json_sax_t>(m_stream, this, Json::input_format_t::json, false, true);
        return std::move(m_open.front().children.front());
    }

private:
    bool null() override { return add(Node::Kind::Null); }
    bool boolean(bool value) override { return add(Node::Kind::Scalar, value ? "true" : "false"); }
    bool number_integer(number_integer_t value) override { return add(Node::Kind::Scalar, std::to_string(value)); }
    bool number_unsigned(number_unsigned_t value) override { return add(Node::Kind::Scalar, std::to_string(value)); }
    bool number_float(number_float_t, const string_t& written) override {
        // The parser spells it with the locale's decimal mark.
        return add(Node::Kind::Scalar, replaceAll(written, ",", "."));
    }
    bool string(string_t& value) override { return add(Node::Kind::Scalar, value); }
    bool binary(binary_t&) override { return add(Node::Kind::Null); }
    bool key(string_t& name) override {
        m_key = name;
        return true;
    }
    bool start_object(std::size_t) override { return open(Node::Kind::Object); }
    bool start_array(std::size_t) override { return open(Node::Kind::List); }
    bool end_object() override { return close(); }
    bool end_array() override { return close(); }

    bool parse_error(std::size_t, const std::string&, const Json::exception& error) override {
        // The library's own position counts from the value's start, and its quotation may cut a character in half.
        std::string cause = error.what();
        cause = cause.substr(0, cause.find("; last read"));
        const auto dash = cause.find(" - ");
        cause = excerpt(dash == std::string::npos ? cause.substr(cause.find(' ') + 1) : cause.substr(dash + 3));
        const int start = m_open.front().line;
        const int here = line(1);
        throw InputError(m_path.string(), ", line ", here, ": this is not valid JSON (", cause, ")",
                         start < here ? concat(", in the value that begins on line ", start) : "",
                         ". Correct it, or export the file again.");
    }

    /// Of the byte that lies `back` bytes before the next one.
    int line(std::size_t back = 0) {
        const auto offset = static_cast<std::size_t>(m_stream.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
        return m_lines.lineAt(offset - std::min(back, offset));
    }

    Node make(Node::Kind kind, std::string text = {}) {
        if (++m_values > DataLimits::jsonValues)
            throw InputError(m_path.string(), ", line ", line(1), ": more than the limit of ", DataLimits::jsonValues,
                             " values in one JSON document. Save it as JSONL, with one record a line.");
        return {kind, line(1), std::exchange(m_key, {}), std::move(text)};
    }

    bool add(Node::Kind kind, std::string text = {}) {
        m_open.back().children.push_back(make(kind, std::move(text)));
        return true;
    }

    bool open(Node::Kind kind) {
        if (m_open.size() > DataLimits::nesting)
            throw InputError(m_path.string(), ", line ", line(1), ": nested deeper than the limit of ",
                             DataLimits::nesting, " levels. Save the examples as a list of flat records.");
        m_open.push_back(make(kind));
        return true;
    }

    bool close() {
        auto node = std::move(m_open.back());
        m_open.pop_back();
        m_open.back().children.push_back(std::move(node));
        return true;
    }

    fs::path m_path;
    std::istringstream m_stream;
    LineCounter m_lines;
    /// The unfinished lists and objects, under a holder for the result.
    std::vector<Node> m_open;
    std::string m_key;
    std::size_t m_values = 0;
};

/// An object, a bare text, or a list of cells under `names`.
void addRecord(Table& table, const Node& record, const Node* names = nullptr) {
    const bool isPositional = record.isList() && !names;
    if (table.rowCount() > 0 && isPositional != table.isPositional)
        throw InputError(table.path.string(), ", line ", record.line, ": some records are lists and others are not. ",
                         "Write each as an object.");
    table.isPositional = isPositional;
    table.startRow(record.line);
    if (!record.isList())
        addValues(table, record, record.isObject() ? "" : "text");
    for (std::size_t column = 0; record.isList() && column < record.children.size(); ++column) {
        const auto& cell = record.children[column];
        if (names ? column >= names->children.size() : !cell.children.empty())
            throw InputError(table.path.string(), ", line ", cell.line, ": this list does not fit into a row. Write ",
                             "each record as an object.");
        names ? addValues(table, cell, names->children[column].text) : table.addCell(column, cell.text);
    }
    isPositional ? table.finishRowUnlessBlank() : table.finishRow();
}

void addColumns(Table& table, const Node& document) {
    const auto& first = document.children.front();
    for (const auto& column : document.children)
        if (!std::ranges::equal(column.children, first.children, {}, &Node::key, &Node::key))
            throw InputError(table.path.string(), ", line ", column.line, ": the columns '", excerpt(first.key),
                             "' and '", excerpt(column.key), "' have different rows (", first.children.size(), " and ",
                             column.children.size(), "). Give each column a value for every example.");
    for (std::size_t row = 0; row < first.children.size(); ++row) {
        table.startRow(first.children[row].line);
        for (const auto& column : document.children)
            addValues(table, column.children[row], column.key);
        table.finishRow();
    }
}

/// The list of records in an object such as {"version": 1, "data": [...]}.
const Node* findWrappedRecords(const Table& table, const Node& document) {
    for (const auto* name : {"data", "rows", "examples", "records", "items"})
        if (const auto* list = document.member(name); list && list->listsRecords())
            return list;
    const Node* found = nullptr;
    for (const auto& member : document.children) {
        if (member.isList() && !member.children.empty() && !member.listsRecords())
            return nullptr;
        if (member.listsRecords() && found)
            throw InputError(table.path.string(), " has several lists of records, such as '", excerpt(found->key),
                             "' and '", excerpt(member.key), "'. Save the one that you want as a file of its own.");
        found = member.listsRecords() ? &member : found;
    }
    // The Hub's translation sets have this one column.
    return found && found->key != "translation" ? found : nullptr;
}

void addObject(Table& table, const Node& document) {
    const auto& members = document.children;
    // pandas writes each column as an object, keyed by row number.
    const auto isColumn = [](const Node& node) {
        return node.isList() || (node.isObject() && !node.children.empty() && parseInteger(node.children.front().key));
    };
    if (const auto* records = findWrappedRecords(table, document)) {
        const auto* names = document.member("columns");
        for (const auto& record : records->children)
            addRecord(table, record, names && names->isList() ? names : nullptr);
    } else if (!members.empty() && std::ranges::all_of(members, isColumn)) {
        addColumns(table, document);
    } else if (members.size() > 1 && std::ranges::all_of(members, &Node::isObject)) {
        for (const auto& record : members)
            addRecord(table, record);
    } else {
        addRecord(table, document);
    }
}

} // namespace

Node readJsonValue(const fs::path& path, std::string text) {
    return ValueReader(path, std::move(text)).next();
}

bool isJson(const fs::path& path, std::string_view text) {
    const auto extension = extensionOf(path);
    std::string start(text.substr(0, 200));
    std::erase_if(start, [](char byte) { return byte == ' ' || byte == '\t' || byte == '\n'; });
    return extension == ".json" || extension == ".jsonl" || extension == ".ndjson" || start.starts_with("{\"") ||
           start.starts_with("[{\"");
}

Table readJsonTable(const fs::path& path, std::string text) {
    Table table(path);
    ValueReader reader(path, std::move(text));
    const auto first = reader.next();
    const bool isDocument = !reader.hasMore();
    if (isDocument && first.isList()) {
        for (const auto& record : first.children)
            addRecord(table, record);
    } else if (isDocument && first.isObject() && extensionOf(path) != ".jsonl") {
        addObject(table, first);
    } else {
        addRecord(table, first);
        while (reader.hasMore())
            addRecord(table, reader.next());
    }
    return table;
}

} // namespace headscope
