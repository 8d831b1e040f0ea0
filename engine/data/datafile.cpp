#include "engine/data/datafile.h"

#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/data/header.h"
#include "engine/data/otherformats.h"
#include "engine/data/tablereaders.h"

#include <algorithm>

namespace headscope {
namespace {

Table tableOfLines(const fs::path& path, std::string_view text) {
    Table table(path);
    for (int line = 1; !text.empty(); ++line) {
        table.startRow(line);
        table.addCell(0, takeLine(text));
    }
    table.columns = {"text"};
    table.hasNames = true;
    return table;
}

/// One encoding is named for all of a command's files, and would garble one that is UTF-8 without an error.
void requireNotUtf8(const fs::path& path, const std::string& text, const std::string& encoding) {
    const auto bytes = readFile(path);
    if (std::ranges::any_of(bytes, [](unsigned char byte) { return byte > 0x7F; }) && isValidUtf8(bytes) &&
        bytes.find('\0') == std::string::npos && text != readText(path, "UTF-8"))
        throw InputError(path.string(), " is UTF-8, and not ", excerpt(encoding), ". Save all the files as UTF-8, and ",
                         "leave out --encoding.");
}

std::string readDataText(const fs::path& path, const DataOptions& options) {
    auto text =
        readText(path, std::ranges::count(options.windows1252Files, path) > 0 ? "Windows-1252" : options.encoding);
    if (options.isTakenAsIs)
        return text;
    if (!options.encoding.empty() && is_regular_file(path))
        requireNotUtf8(path, text, options.encoding);
    refuseOtherFormats(path, text);
    return text;
}

Table readLinesOf(const fs::path& path, const DataOptions& options) {
    const auto text = readDataText(path, options);
    if (!options.isTakenAsIs)
        refuseAsLines(path, text);
    return tableOfLines(path, text);
}

/// Empties the first and last lines of a table that was copied with its Markdown code fence.
void removeCodeFence(const fs::path& path, std::string& text) {
    const auto extension = extensionOf(path);
    const auto end = text.rfind("\n```");
    if ((extension == ".csv" || extension == ".tsv" || extension.starts_with(".json")) && text.starts_with("```") &&
        end != std::string::npos && isBlank(std::string_view(text).substr(end + 4))) {
        text.resize(end + 1);
        text.erase(0, text.find('\n'));
    }
}

std::string firstForeignLine(std::string_view text) {
    const std::size_t at = std::ranges::find_if(text, [](unsigned char byte) { return byte > 0x7F; }) - text.begin();
    if (at == text.size())
        return {};
    auto rest = text.substr(text.find_last_of(" \n", at) + 1);
    return concat("In this encoding, line ", LineCounter(text).lineAt(at), " has '", excerpt(takeLine(rest)), "'.");
}

} // namespace

void readDataFile(DataFile& file, const DataOptions& options, Task task, std::vector<std::string>& notes) {
    const auto& path = options.path;
    auto& table = file.table;
    auto text = readDataText(path, options);
    if (!options.encoding.empty())
        file.foreignLine = firstForeignLine(text);
    removeCodeFence(path, text);
    if (isBlank(text))
        throw InputError(path.string(), " is empty. Put one example on each line.");
    if (isXml(path, text)) {
        table = readTmx(path, text, notes);
    } else if (isJson(path, text)) {
        table = readJsonTable(path, std::move(text));
    } else if (auto delimited = readDelimited(text, options, task, notes)) {
        table = std::move(*delimited);
    } else {
        table = tableOfLines(path, text);
        file.isPlainText = true;
    }
    if (table.isPositional && table.rowCount() > 0)
        takeHeader(table, options, notes);
}

Table readHypotheses(const DataOptions& options) {
    return readLinesOf(options.path, options);
}

std::vector<Table> readReferences(const Table& sources, const DataOptions& options) {
    std::vector<Table> references;
    for (const auto& path : options.references) {
        const auto& lines = references.emplace_back(readLinesOf(path, options));
        if (lines.rowCount() != sources.rowCount())
            throw InputError("The files are misaligned: ", options.path.string(), " has ", sources.rowCount(),
                             " lines but ", path.string(), " has ", lines.rowCount(),
                             ". Each line needs its translation on the same line, empty lines included.");
    }
    return references;
}

} // namespace headscope
