#include "engine/data/datafile.h"

#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/data/alignment.h"
#include "engine/data/formats/tablereaders.h"
#include "engine/data/formats/wmt.h"
#include "engine/data/header.h"
#include "engine/data/otherformats.h"
#include "engine/data/sources/archive.h"
#include "engine/data/sources/datasource.h"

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

std::string textOfPiece(DataPiece& piece, const DataOptions& options) {
    const auto& path = piece.path;
    const auto& encoding = options.encoding;
    if (encoding.empty() || options.isTakenAsIs)
        return decodeText(path, std::move(piece.bytes),
                          std::ranges::count(options.windows1252Files, path) > 0 ? "Windows-1252" : encoding);
    // One encoding is named for all of a command's files, and would garble one that is UTF-8 without an error.
    const auto& bytes = piece.bytes;
    auto text = decodeText(path, bytes, encoding);
    if (std::ranges::any_of(bytes, [](unsigned char byte) { return byte > 0x7F; }) && isValidUtf8(bytes) &&
        bytes.find('\0') == std::string::npos && text != decodeText(path, bytes, "UTF-8"))
        throw InputError(path.string(), " is UTF-8, and not ", excerpt(encoding), ". Save all the files as UTF-8, and ",
                         "leave out --encoding.");
    return text;
}

enum class BinaryFormat { None, Parquet, Arrow, Workbook };

BinaryFormat binaryFormatOf(const DataPiece& piece) {
    const auto extension = extensionOf(piece.path);
    const std::string_view bytes = piece.bytes;
    // Some magic bytes are letters, with which a text may also begin.
    const bool isBinary = bytes.substr(0, 1 << 16).find('\0') != std::string_view::npos;
    if (isBinary && (bytes.starts_with("ARROW1") || bytes.starts_with("\xFF\xFF\xFF\xFF")))
        return BinaryFormat::Arrow;
    if ((isBinary && bytes.starts_with("PAR1")) || extension == ".parquet" || extension == ".pq")
        return BinaryFormat::Parquet;
    if (extension == ".arrow" || extension == ".feather")
        return BinaryFormat::Arrow;
    return isPacked(bytes) && bytes.find("xl/workbook.xml") != std::string_view::npos ? BinaryFormat::Workbook
                                                                                      : BinaryFormat::None;
}

void requireNoPart(const DataPiece& piece) {
    if (!piece.part.empty())
        throw InputError(piece.path.string(), " has no splits or sheets, so ':", excerpt(piece.part),
                         "' chooses nothing. Leave that out.");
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

bool isXml(const fs::path& path, std::string_view text) {
    return extensionOf(path) == ".tmx" || text.starts_with("<?xml") || text.starts_with("<tmx") ||
           text.starts_with("<!DOCTYPE tmx");
}

Table tableOfText(DataFile& file, std::string text, const DataOptions& options, Task task,
                  std::vector<std::string>& notes) {
    const auto& path = options.path;
    if (isXml(path, text))
        return readTmx(path, text, notes);
    if (isJson(path, text))
        return readJsonTable(path, std::move(text));
    if (auto delimited = readDelimited(text, options, task, notes))
        return std::move(*delimited);
    file.isPlainText = true;
    return tableOfLines(path, text);
}

/// `options` has the piece's path.
Table tableOfPiece(DataFile& file, DataPiece& piece, const DataOptions& options, Task task,
                   std::vector<std::string>& notes) {
    const auto& path = piece.path;
    const auto binary = binaryFormatOf(piece);
    if (binary == BinaryFormat::Workbook)
        return readWorkbook(piece, options, notes);
    if (binary != BinaryFormat::None) {
        requireNoPart(piece);
        return readArrowTable(piece, binary == BinaryFormat::Parquet);
    }
    auto text = textOfPiece(piece, options);
    if (!options.encoding.empty())
        file.foreignLine = firstForeignLine(text);
    removeCodeFence(path, text);
    if (isBlank(text))
        throw InputError(path.string(), " is empty. Put one example on each line.");
    const auto format = options.isTakenAsIs ? TextFormat::Other : textFormatOf(path, text);
    if (format != TextFormat::Wmt)
        requireNoPart(piece);
    switch (format) {
    case TextFormat::Wmt:
        if (auto pairs = options.references.empty() ? readWmtPairs(path, text, piece.part, notes) : std::nullopt)
            return std::move(*pairs);
        file.isPlainText = true;
        return readWmtSide(path, text, WmtSide::Source, piece.part, notes);
    case TextFormat::Xliff: return readXliff(path, text, notes);
    case TextFormat::Po: return readPo(path, text, notes);
    case TextFormat::Conll:
    case TextFormat::Conllu: return readConll(path, text, format == TextFormat::Conllu, notes);
    case TextFormat::FastText: return readFastText(path, text);
    case TextFormat::Other: break;
    }
    if (!options.isTakenAsIs)
        refuseOtherFormats(path, text);
    return tableOfText(file, std::move(text), options, task, notes);
}

/// A file that must have one sentence a line, or a side of WMT's.
Table readSentences(const fs::path& data, WmtSide side, const DataOptions& options) {
    std::vector<std::string> notes;
    auto pieces = readPieces(data, notes);
    auto& piece = pieces.front();
    if (pieces.size() > 1 || binaryFormatOf(piece) != BinaryFormat::None)
        throw InputError(data.string(), " is ", pieces.size() > 1 ? "several files" : "a table",
                         ", where one file of sentences is needed. Save them as plain text, with one a line.");
    const auto text = textOfPiece(piece, options);
    if (!options.isTakenAsIs && textFormatOf(piece.path, text) == TextFormat::Wmt)
        return readWmtSide(piece.path, text, side, piece.part, notes);
    requireNoPart(piece);
    if (!options.isTakenAsIs) {
        refuseOtherFormats(piece.path, text);
        refuseAsLines(piece.path, text);
    }
    return tableOfLines(piece.path, text);
}

} // namespace

void readDataFile(DataFile& file, const DataOptions& options, Task task, std::vector<std::string>& notes,
                  const Downloading& downloading) {
    auto pieces = readPieces(options.path, notes, downloading);
    for (auto& piece : pieces) {
        downloading.cancellation.check();
        auto own = options;
        own.path = piece.path;
        DataFile next;
        auto& read = &piece == &pieces.front() ? file : next;
        auto& table = read.table;
        table = tableOfPiece(read, piece, own, task, notes);
        piece.bytes = std::string();
        if (table.isPositional && table.rowCount() > 0)
            takeHeader(table, options, notes);
        if (table.isPositional && table.columns.size() == 1 && task->hasLabels && !options.ignoresAnswers &&
            !options.isTakenAsIs)
            requireNoLabelsInLines(table);
        if (&read == &file)
            continue;
        if (next.isPlainText != file.isPlainText)
            throw InputError(piece.path.string(), " is of another kind than the files before it. Choose one file.");
        file.table.path = options.path;
        file.table.append(table);
        // Shards of Parquet and workbooks may grow far beyond their files.
        requireWithinFileLimit(options.path, file.table.byteCount());
    }
}

Table readHypotheses(const DataOptions& options) {
    return readSentences(options.path, WmtSide::Hypothesis, options);
}

std::vector<Table> readReferences(const Table& sources, const DataOptions& options) {
    std::vector<Table> references;
    references.reserve(options.references.size());
    for (const auto& path : options.references)
        references.push_back(alignedWith(sources, readSentences(path, WmtSide::Reference, options)));
    return references;
}

} // namespace headscope
