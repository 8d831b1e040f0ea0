#include "engine/data/dataset.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/data/columnclues.h"
#include "engine/data/examples.h"
#include "engine/data/header.h"
#include "engine/data/otherformats.h"
#include "engine/data/tablereaders.h"
#include "engine/io/files.h"

#include <algorithm>
#include <set>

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

std::string readDataFile(const fs::path& path, const DataOptions& options) {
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
    const auto text = readDataFile(path, options);
    if (!options.isTakenAsIs)
        refuseAsLines(path, text);
    return tableOfLines(path, text);
}

void requireRows(const Table& table) {
    if (table.rowCount() == 0 || table.columns.empty())
        throw InputError(table.path.string(),
                         table.columns.empty() || !table.isPositional ? " is empty" : " has a header but no example",
                         ". Put one example in each row.");
}

void addParallelText(Dataset& dataset, const Table& sources, const DataOptions& options) {
    requireRows(sources);
    auto& examples = dataset.examples;
    const std::size_t wanted = options.limit > 0 ? options.limit : sources.rowCount();
    examples.resize(std::min(wanted, sources.rowCount()));
    for (std::size_t row = 0; row < examples.size(); ++row)
        examples[row] = {.text = std::string(sources.cell(row, 0)), .line = sources.line(row)};
    for (const auto& path : options.references) {
        const auto lines = readLinesOf(path, options);
        if (lines.rowCount() != sources.rowCount())
            throw InputError("The files are misaligned: ", options.path.string(), " has ", sources.rowCount(),
                             " lines but ", path.string(), " has ", lines.rowCount(),
                             ". Each line needs its translation on the same line, empty lines included.");
        for (std::size_t row = 0; row < examples.size(); ++row)
            examples[row].references.emplace_back(lines.cell(row, 0));
    }
}

/// Some sets write "1 a fine film", "__label__pos a fine film" or "a fine film@positive". Read as plain text, they
/// would show the model its answers.
void requireNoLabelsInLines(const Table& lines) {
    constexpr std::size_t mostRows = 200;
    std::set<std::string> starts;
    std::set<std::string> ends;
    std::vector<std::size_t> rows;
    for (std::size_t row = 0; row < lines.rowCount() && rows.size() < mostRows; ++row) {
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

void requireOptionsOfTask(const DataOptions& options, Task task) {
    if (task->hasLabels && !options.references.empty())
        throw InputError("This model is a classifier, so it takes no reference file (--ref). Give it a table with ",
                         "the columns 'text' and 'label'.");
    if (task->predictsOwnText() && (!options.references.empty() || !options.labelColumn.empty()))
        throw InputError("A language model predicts the text itself. Leave out the ",
                         options.references.empty() ? "label column (--label-column)." : "reference file (--ref).",
                         " Prompt contrasts have a right and a wrong answer (--right-column, --wrong-column).");
    if (!task->predictsOwnText() && !(options.rightColumn + options.wrongColumn + options.corruptedColumn).empty())
        throw InputError("Only a language model takes prompt contrasts. Leave out their columns (--right-column, ",
                         "--wrong-column, --corrupted-column).");
    if (!task->takesPairs && !options.pairColumn.empty())
        throw InputError("Only a classifier takes pairs of texts. Leave out the pair column (--pair-column).");
}

/// Keeps what it has found out when a later step fails, for the preview.
class DatasetReader {
public:
    DatasetReader(const DataOptions& options, Task task) : m_options(options), m_task(task) {}

    void read() {
        const bool isPlainText = readTable();
        requireOptionsOfTask(m_options, m_task);
        requireRows(table);
        if (!m_options.references.empty() && !isPlainText)
            throw InputError(m_options.path.string(), " is a table, so its references belong in its 'target' column. ",
                             "A reference file (--ref) goes with plain text.");
        if (!m_options.references.empty() && !m_options.ignoresAnswers) {
            addParallelText(dataset, table, m_options);
            return;
        }
        if (isPlainText && m_task->hasLabels && !m_options.ignoresAnswers)
            requireNoLabelsInLines(table);
        if (isPlainText && m_task->predictsOwnText() && !m_options.ignoresAnswers && !m_options.isTakenAsIs)
            refuseTableAsText(table);
        if (m_options.textColumn.empty() && !m_options.isTakenAsIs)
            refuseOtherTasks(table, m_options, m_task);
        m_finder.emplace(table, m_options, m_task).find(dataset.notes);
        auto used = m_finder->columns();
        if (!m_task->predictsOwnText() && !holdsAnswers(table, used, m_options, m_task)) {
            if (!m_options.ignoresAnswers)
                m_finder->requireNoOtherAnswers();
            dataset.hasAnswers = false;
            dataset.notes.push_back(whyNoAnswers(isPlainText) + ", so figures compare with the dense model.");
            used.answers.clear();
        }
        addExamples(dataset, table, used, m_options, m_task);
    }

    Columns columns() const {
        if (m_finder)
            return m_finder->columns();
        return table.columns.size() == 1 ? Columns{.text = 0} : Columns{};
    }

    Table table;
    Dataset dataset;
    /// By which the user can tell whether the encoding that they chose is right.
    std::string foreignLine;

private:
    /// Returns whether the file is plain text.
    bool readTable() {
        const auto& path = m_options.path;
        auto text = readDataFile(path, m_options);
        if (!m_options.encoding.empty())
            foreignLine = firstForeignLine(text);
        removeCodeFence(path, text);
        if (isBlank(text))
            throw InputError(path.string(), " is empty. Put one example on each line.");
        if (isXml(path, text)) {
            table = readTmx(path, text, dataset.notes);
        } else if (isJson(path, text)) {
            table = readJsonTable(path, std::move(text));
        } else if (auto delimited = readDelimited(text, m_options, m_task, dataset.notes)) {
            table = std::move(*delimited);
        } else {
            table = tableOfLines(path, text);
            return true;
        }
        if (table.isPositional && table.rowCount() > 0)
            takeHeader(table, m_options, dataset.notes);
        return false;
    }

    std::string whyNoAnswers(bool isPlainText) const {
        const std::string answers = m_task->hasReferences ? "references" : "labels";
        if (m_options.ignoresAnswers)
            return "Any " + answers + " are ignored";
        if (isPlainText)
            return "The file is plain text without " + answers + (m_task->hasReferences ? " (--ref)" : "");
        if (const auto& found = m_finder->columns().answers; !found.empty())
            return concat("Column '", excerpt(table.columns[found.front()]), "' holds no ", answers);
        return concat("None of the columns (", excerpt(join(table.columns, ", ")), ") holds ", answers);
    }

    const DataOptions& m_options;
    Task m_task;
    std::optional<ColumnFinder> m_finder;
};

/// A view need not lay out megabytes.
std::string shortened(const std::string& text) {
    constexpr std::size_t mostBytes = 2000;
    return text.size() <= mostBytes ? text : concat(leadingBytes(text, mostBytes), "...");
}

} // namespace

Dataset readDataset(const DataOptions& options, Task task) {
    DatasetReader reader(options, task);
    reader.read();
    return std::move(reader.dataset);
}

DataPreview previewDataset(const DataOptions& options, Task task) {
    constexpr std::size_t shownRows = 20;
    constexpr std::size_t mostLabels = 1000;
    DataPreview preview;
    DatasetReader reader(options, task);
    const auto& examples = reader.dataset.examples;
    try {
        reader.read();
        preview.examples = static_cast<int>(examples.size());
    } catch (const InputError& error) {
        preview.problem = error.what();
    }
    const auto& table = reader.table;
    const auto columns = reader.columns();
    preview.notes = reader.dataset.notes;
    if (!reader.foreignLine.empty())
        preview.notes.insert(preview.notes.begin(), reader.foreignLine);
    preview.columns = table.columns;
    preview.textColumn = columns.text;
    preview.pairColumn = columns.pair;
    preview.wrongColumn = columns.wrong;
    preview.corruptedColumn = columns.corrupted;
    if (!columns.answers.empty()) {
        preview.answerColumn = columns.answers.front();
        if (task->hasLabels)
            preview.labels = distinctLabels(table, columns, options, mostLabels);
    }
    for (std::size_t row = 0; row < std::min(shownRows, table.rowCount()); ++row) {
        auto& cells = preview.rows.emplace_back();
        for (std::size_t column = 0; column < table.columns.size(); ++column)
            cells.push_back(shortened(join(table.values(row, column), " | ")));
    }
    if (preview.problem.empty() && !options.references.empty() && !options.ignoresAnswers) {
        preview.answerColumn = 1;
        for (const auto& path : options.references)
            preview.columns.push_back(path.filename().string());
        preview.rows.resize(std::min(preview.rows.size(), examples.size()));
        for (std::size_t row = 0; row < preview.rows.size(); ++row)
            std::ranges::transform(examples[row].references, std::back_inserter(preview.rows[row]), shortened);
    }
    return preview;
}

Dataset readParallelText(const DataOptions& options) {
    Dataset dataset;
    addParallelText(dataset, readLinesOf(options.path, options), options);
    return dataset;
}

} // namespace headscope
