#include "engine/data/otherformats.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/data/columnclues.h"
#include "engine/io/textfile.h"

#include <algorithm>
#include <array>
#include <fnmatch.h>
#include <set>

namespace headscope {
namespace {

constexpr std::size_t mostLines = 200;
constexpr std::size_t fewestRowsOfTable = 5;

struct LineFormat {
    const char* name;
    const char* extensions;
    /// A shell pattern, which the start of so many of the first lines matches, and at least this share of them.
    const char* pattern;
    int lines;
    double share;
    TextFormat format = TextFormat::Other;
};

constexpr std::array lineFormats{
    LineFormat{"XLIFF", ".xlf .xliff .sdlxliff .mqxliff", "?(*>*([ ]))<?(*:)xliff?([ \t>]*)", 1, 0, TextFormat::Xliff},
    LineFormat{"WMT's SGML or XML", ".sgm .sgml", "?(<*>)<@(seg|SEG|srcset|refset|tstset|mteval|src lang=*)[ >]*", 1, 0,
               TextFormat::Wmt},
    LineFormat{"an HTML page", ".html .htm", "@(<!DOCTYPE html|<!doctype html|<html[ >])*", 1, 0.004},
    LineFormat{"a gettext PO file", ".po .pot", "msg@(id|str|str[[]0]) \"*", 2, 0.01, TextFormat::Po},
    LineFormat{"a file of subtitles", ".srt .vtt .ass .ssa", "[0-9]*:[0-9][0-9][,.][0-9][0-9][0-9] --> [0-9]*", 1, 0.1},
    LineFormat{"a CoNLL-U treebank", ".conllu .conllx",
               "+([0-9.-])\t+([! \t])\t*([!\t])\t+([[:upper:]_])\t*\t*\t+([0-9_])\t*\t*\t*", 2, 0.3,
               TextFormat::Conllu},
    LineFormat{"a CoNLL file, with a token and its tags on each line", ".conll .iob .iob2 .bio",
               "@([![:space:]]*[ \t]@(O|[BIESLU]-[[:alpha:]]*)|@(O|[BIESLU]-[[:alpha:]]+([! \t]))[ \t]+([! "
               "\t])|+([0-9])\t+([! \t])\t@(O|[BI]-*)\t*)",
               3, 0.9, TextFormat::Conll},
    LineFormat{"a file of parse trees", ".mrg .ptb", "(*([A-Z0-9]) (*", 2, 0.8},
    LineFormat{"an M2 file of corrections", ".m2", "A [0-9-]* [0-9-]*|||*|||*", 1, 0.2},
    LineFormat{"an ARFF file", ".arff", "@(@attribute|@ATTRIBUTE) *", 2, 0},
    LineFormat{"a file of pairs around |||", "", "?* ||| ?*", 2, 0.9},
    LineFormat{"a fastText file, with a label in each line", ".ft .fasttext", "?(*[ \t])__label__*", 1, 0.5,
               TextFormat::FastText},
    LineFormat{"a file of keys and their texts", ".strings .properties .yaml .yml .toml .ftl .resx", "\"*\" = \"*\";",
               2, 0.3}};

/// Of the first lines that are neither blank nor comments.
std::vector<std::string> startsOfLines(std::string_view text) {
    constexpr std::size_t mostBytes = 240;
    std::vector<std::string> lines;
    while (!text.empty() && lines.size() < mostLines)
        if (auto line = trimmed(takeLine(text).substr(0, mostBytes)); !line.empty() && !line.starts_with('#'))
            lines.push_back(std::move(line));
    return lines;
}

/// CoNLL with parts of speech only: sentences of several lines, each a word and a tag in capitals.
bool holdsTaggedWords(std::string_view text, const std::vector<std::string>& lines) {
    const auto isTagged = [](const std::string& line) {
        return ::fnmatch("+([![:space:]])+([ \t])+([[:upper:][:punct:]])", line.c_str(), FNM_EXTMATCH) == 0;
    };
    return lines.size() > 4 && text.find("\n\n") < std::min<std::size_t>(text.size() - 2, 4000) &&
           std::ranges::all_of(lines, isTagged);
}

/// A table of sentences whose labels happen to look like tags is not one of tokens.
bool startWithSentences(const std::vector<std::string>& lines) {
    return 2 * std::ranges::count_if(lines,
                                     [](const std::string& line) {
                                         return line.find('\t') != std::string::npos &&
                                                line.find(' ') < line.find('\t');
                                     }) >
           std::ssize(lines);
}

bool haveTabsBetweenCells(const std::vector<std::string>& lines, std::size_t fewest) {
    return lines.size() >= fewest &&
           std::ranges::all_of(lines, [](const std::string& line) { return line.find('\t') != std::string::npos; });
}

/// fastText's marks on the labels of a table with a header leave it a table.
bool hasHeaderAboveLabels(const std::vector<std::string>& lines) {
    const auto names = split(lines.front(), '\t');
    return names.size() > 1 && std::ranges::all_of(names, couldBeName) &&
           lines.front().find("__label__") == std::string::npos;
}

const LineFormat* lineFormatOf(const fs::path& path, std::string_view text) {
    // Their cells may hold anything.
    const auto extension = extensionOf(path);
    const bool startsAsFastText =
        ::fnmatch("__label__+([!,;]) *", std::string(text.substr(0, 100)).c_str(), FNM_EXTMATCH) == 0;
    if (text.substr(0, 2000).find("<tmx") != std::string_view::npos || extension.starts_with(".json") ||
        (extension == ".csv" && !startsAsFastText))
        return nullptr;
    const auto lines = startsOfLines(text);
    for (const auto& format : lineFormats) {
        const auto matches = std::ranges::count_if(lines, [&format](const std::string& line) {
            return ::fnmatch(format.pattern, line.c_str(), FNM_EXTMATCH) == 0;
        });
        const bool looksSo =
            matches >= format.lines &&
            static_cast<double>(matches) >= format.share * static_cast<double>(lines.size()) &&
            !(format.format == TextFormat::FastText ? hasHeaderAboveLabels(lines) : startWithSentences(lines));
        if (looksSo || (!extension.empty() && std::ranges::count(split(format.extensions, ' '), extension) > 0))
            return &format;
    }
    return holdsTaggedWords(text, lines) ? &*std::ranges::find(lineFormats, TextFormat::Conll, &LineFormat::format)
                                         : nullptr;
}

[[noreturn]] void refuseFormat(const fs::path& path, std::string_view name) {
    throw InputError(path.string(), " is ", name, ", which Headscope does not read here. Save its texts as plain text ",
                     "with one sentence a line, or as a table (CSV, TSV or JSONL).");
}

} // namespace

TextFormat textFormatOf(const fs::path& path, std::string_view text) {
    const auto* format = lineFormatOf(path, text);
    return format ? format->format : TextFormat::Other;
}

void refuseOtherFormats(const fs::path& path, std::string_view text) {
    if (const auto* format = lineFormatOf(path, text))
        refuseFormat(path, format->name);
}

void refuseAsLines(const fs::path& path, std::string_view text) {
    const auto extension = extensionOf(path);
    const auto start = replaceAll(replaceAll(std::string(text.substr(0, 40)), " ", ""), "\n", "");
    if (extension == ".tmx" || extension == ".xml" || start.starts_with("<?xml") || start.starts_with("<tmx"))
        refuseFormat(path, "XML");
    if (extension.starts_with(".json") || start.starts_with("{\"") || start.starts_with("[{\""))
        refuseFormat(path, "JSON");
    const auto lines = startsOfLines(text);
    // In prose, a space follows a comma.
    const bool hasCommas = extension == ".csv" && !lines.empty() && ::fnmatch("*,[! ]*", lines[0].c_str(), 0) == 0;
    if (hasCommas || haveTabsBetweenCells(lines, extension == ".tsv" ? 1 : fewestRowsOfTable))
        throw InputError(path.string(), " is a table, and each line would be scored with all its cells. Save the ",
                         "column of sentences as a file of its own.");
}

void refuseTableAsText(const Table& lines) {
    std::vector<std::string> first;
    for (std::size_t row = 0; row < std::min(lines.rowCount(), mostLines); ++row)
        if (auto line = trimmed(lines.cell(row, 0)); !line.empty())
            first.push_back(std::move(line));
    if (haveTabsBetweenCells(first, fewestRowsOfTable))
        throw InputError(lines.path.string(), " has tabs between cells on every line. Choose the column of texts ",
                         "(--text-column), or read whole lines as texts (--no-labels).");
}

void requireNoLabelsInLines(const Table& lines) {
    std::set<std::string> starts;
    std::set<std::string> ends;
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < lines.rowCount() && rows.size() < mostLines; ++row) {
        const auto line = trimmed(lines.cell(row, 0));
        if (line.empty())
            continue;
        rows.push_back(row);
        const auto start = line.substr(0, line.find_first_of(" ,;|\t"));
        starts.insert(parseInteger(start) || start.starts_with("__label__") ? start : "");
        const auto mark = line.find_last_of(",;|@\t");
        const auto end = mark == std::string::npos ? "" : trimmed(line.substr(mark + 1));
        ends.insert(parseNumber(end) || couldBeName(end) ? end : "");
    }
    for (const auto& values : {starts, ends})
        if (!rows.empty() && !values.contains("") && 2 * values.size() <= rows.size())
            throw InputError(lines.place(rows.front()), lines.quote(rows.front()), " seems to hold a label, as do the ",
                             "lines after it. Put a tab between text and label, or read whole lines as texts ",
                             "(--no-labels).");
}

} // namespace headscope
