#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/data/columnclues.h"
#include "engine/data/formats/tablereaders.h"
#include "engine/data/header.h"

#include <algorithm>
#include <set>

namespace headscope {
namespace {

enum class Quotes {
    Literal,
    /// A well-formed quoted field is unquoted, and all else is literal.
    Lenient,
    /// A cell that begins with a quote must be well formed.
    Csv,
    /// So must every cell that has a quote.
    Strict
};

struct Dialect {
    char separator = '\t';
    /// A space follows each separator.
    bool isPadded = false;
    /// A backslash stands before a quote within quotes, as R and Spark write it.
    bool hasBackslashes = false;
};

class Splitter {
public:
    Splitter(std::string_view text, Dialect dialect, Quotes quotes, int firstLine = 1)
        : m_text(text), m_dialect(dialect), m_quotes(quotes), m_line(firstLine) {}

    /// False if it stopped at a malformed quote, on line().
    bool fill(Table& table, std::size_t mostRows = DataLimits::rows + 1) {
        table.isPositional = true;
        while (m_at < m_text.size() && table.rowCount() < mostRows) {
            table.startRow(m_line);
            for (std::size_t column = 0; column == 0 || endingAt(m_at - 1) != '\n'; ++column, ++m_at) {
                if (column > 0 && m_dialect.isPadded && endingAt(m_at) == ' ')
                    ++m_at;
                const auto cell = readCell();
                if (!cell)
                    return false;
                table.addCell(column, *cell);
            }
            table.finishRowUnlessBlank();
            ++m_line;
        }
        return true;
    }

    int line() const { return m_line; }
    /// The first line on which a cell goes on past the line's end, which a stray quote can also cause.
    std::optional<int> firstContinuedLine() const { return m_firstContinuedLine; }

private:
    char endingAt(std::size_t at) const { return at < m_text.size() ? m_text[at] : '\n'; }
    bool endsCell(std::size_t at) const { return endingAt(at) == '\n' || m_text[at] == m_dialect.separator; }

    std::optional<std::string_view> readCell() {
        if (m_quotes != Quotes::Literal && endingAt(m_at) == '"') {
            if (readQuoted())
                return m_unquoted;
            if (m_quotes != Quotes::Lenient)
                return std::nullopt;
        }
        const auto start = m_at;
        while (!endsCell(m_at))
            ++m_at;
        const auto cell = m_text.substr(start, m_at - start);
        if (m_quotes == Quotes::Strict && cell.find('"') != std::string_view::npos)
            return std::nullopt;
        return cell;
    }

    /// Moves past the field only if it is well formed.
    bool readQuoted() {
        m_unquoted.clear();
        auto at = m_at;
        while (true) {
            const auto quote =
                m_dialect.hasBackslashes ? m_text.find_first_of("\"\\", at + 1) : m_text.find('"', at + 1);
            if (quote == std::string_view::npos)
                return false;
            m_unquoted += m_text.substr(at + 1, quote - at - 1);
            at = quote + 1;
            if (m_text[quote] == '\\') {
                const bool escapes = endingAt(at) == '"' || endingAt(at) == '\\';
                at -= escapes ? 0 : 1;
                m_unquoted += m_text[at];
                continue;
            }
            if (endingAt(at) != '"')
                break;
            m_unquoted += '"';
        }
        while (m_quotes != Quotes::Strict && endingAt(at) == ' ' && !endsCell(at))
            ++at;
        if (!endsCell(at))
            return false;
        const auto breaks = static_cast<int>(std::ranges::count(m_unquoted, '\n'));
        if (breaks > 0 && !m_firstContinuedLine)
            m_firstContinuedLine = m_line;
        m_line += breaks;
        m_at = at;
        return true;
    }

    std::string_view m_text;
    Dialect m_dialect;
    Quotes m_quotes;
    int m_line;
    std::size_t m_at = 0;
    std::string m_unquoted;
    std::optional<int> m_firstContinuedLine;
};

Table sampleRows(std::string_view text, char separator) {
    constexpr std::size_t sampleBytes = 1 << 20;
    constexpr std::size_t rows = 200;
    Table sample;
    try {
        Splitter(text.substr(0, sampleBytes), {separator}, Quotes::Lenient).fill(sample, rows);
    } catch (const InputError&) {
        // Past the limit on columns, this is not the separator.
        return Table();
    }
    return sample;
}

bool hasSpaceAfterSeparators(const Table& sample, std::size_t row) {
    for (std::size_t column = 1; column < sample.filledWidth(row); ++column)
        if (!sample.cell(row, column).starts_with(' '))
            return false;
    return true;
}

/// The share of rows that the separator splits as in a table. In prose, a space follows a comma or a semicolon.
double regularity(const Table& sample, char separator) {
    const auto width = commonWidth(sample);
    double regular = 0;
    for (std::size_t row = 0; row < sample.rowCount(); ++row)
        if (separator == '\t' ? sample.filledWidth(row) > 1 && (width > 2 || !isBlank(sample.cell(row, 0)))
                              : sample.width(row) == width && !hasSpaceAfterSeparators(sample, row))
            ++regular;
    return regular / static_cast<double>(std::max<std::size_t>(sample.rowCount(), 1));
}

class DialectFinder {
public:
    DialectFinder(std::string_view text, const DataOptions& options) : m_options(options) {
        const auto extension = extensionOf(options.path);
        m_isTable = extension == ".csv" || extension == ".tsv" || extension == ".tab" || !options.textColumn.empty() ||
                    !options.pairColumn.empty() || !options.labelColumn.empty() || !options.rightColumn.empty() ||
                    !options.wrongColumn.empty() || options.header == HeaderRow::Present;
        for (const char separator : std::string_view(extension == ".csv" ? ",;\t|" : "\t,;|"))
            m_samples.emplace_back(separator, sampleRows(text, separator));
        // R's write.table() puts spaces between quoted names.
        if (auto rest = text; text.starts_with('"') && takeLine(rest).find("\" \"") != std::string_view::npos)
            if (auto sample = sampleRows(text, ' '); findNamedHeader(sample, options))
                m_samples.emplace_back(' ', std::move(sample));
    }

    std::optional<Dialect> find(Task task) const {
        if (const auto named = byHeader())
            return named;
        const auto& [usual, sample] = m_samples.front();
        const auto header = findNamedHeader(sample, m_options);
        // Prose may begin with a heading such as "Article", so alone on its line only the plainest name counts.
        const auto name = header ? plainName(sample.cell(header->row, 0)) : "";
        if (header && header->row == 0 && m_options.references.empty() &&
            (m_isTable || sample.width(0) > 1 || name == "text" || name == "sentence" || name == "source"))
            return Dialect{holdsOnlyProse() ? '\n' : usual};
        if (!m_isTable && (task->predictsOwnText() || !m_options.references.empty()))
            return std::nullopt;
        if (const auto regular = byRegularity())
            return regular;
        return m_isTable ? std::optional(Dialect{holdsOnlyProse() ? '\n' : usual}) : std::nullopt;
    }

    bool isPadded(char separator) const {
        const auto named = byHeader();
        return named && named->separator == separator && named->isPadded;
    }

private:
    /// A CSV file of one column that was typed, with no quotes around its commas.
    bool holdsOnlyProse() const {
        const auto& [separator, sample] = m_samples.front();
        if (separator != ',' || m_options.isTakenAsIs ||
            !(m_options.labelColumn + m_options.pairColumn + m_options.rightColumn).empty())
            return false;
        std::size_t withCommas = 0, likeFirst = 0;
        for (std::size_t row = 0; row < sample.rowCount(); ++row) {
            for (std::size_t column = 1; column < sample.width(row); ++column) {
                // As in "1,000".
                const auto before = sample.cell(row, column - 1), after = sample.cell(row, column);
                const bool isInNumber = !before.empty() &&
                                        std::isdigit(static_cast<unsigned char>(before.back())) != 0 &&
                                        after.size() > 3 && parseInteger(after.substr(0, 3));
                if (!after.starts_with(' ') && !isInNumber)
                    return false;
            }
            withCommas += sample.width(row) > 1 ? 1 : 0;
            likeFirst += sample.width(row) == sample.width(0) ? 1 : 0;
        }
        return withCommas > 0 && (sample.width(0) == 1 || 10 * likeFirst < 9 * sample.rowCount());
    }

    std::optional<Dialect> byHeader() const {
        std::optional<Dialect> best;
        int bestScore = 0;
        for (const auto& [separator, sample] : m_samples) {
            const auto header = findNamedHeader(sample, m_options);
            if (!header || header->score <= bestScore || sample.width(header->row) < 2)
                continue;
            // Prose may hold a word such as "text" between two commas.
            const bool isConvincing = header->namesTextAndAnswer() ||
                                      (header->row == 0 && (separator == '\t' || regularity(sample, separator) > 0.5));
            if (m_isTable || (isConvincing && holdsOnlyNames(sample, header->row))) {
                best = {separator, separator != '\t' && sample.filledWidth(header->row) > 1 &&
                                       hasSpaceAfterSeparators(sample, header->row)};
                bestScore = header->score;
            }
        }
        return best;
    }

    std::optional<Dialect> byRegularity() const {
        std::optional<Dialect> best;
        double bestShare = 0.5;
        for (const auto& [separator, sample] : m_samples) {
            const double share = regularity(sample, separator);
            if (share > bestShare && (m_isTable || separator == '\t' || (share > 0.9 && sample.rowCount() > 1))) {
                best = {separator};
                bestShare = share;
            }
        }
        return best;
    }

    const DataOptions& m_options;
    /// By its name or by the options.
    bool m_isTable = false;
    /// The likeliest separator first.
    std::vector<std::pair<char, Table>> m_samples;
};

struct StrayQuote {
    int line = 0;
    /// Otherwise the cell could also be meant to go on over two lines.
    bool isCertain = false;
};

/// Two stray quotes make one cell of all between them. Its lines then have a row's separators, and mostly values that
/// other rows have in the same place. Prose has commas too, so for those the values must agree.
std::optional<StrayQuote> findStrayQuote(const Table& table, char separator) {
    const auto width = commonWidth(table);
    std::set<std::string_view> firstCells, lastCells;
    for (std::size_t row = 0; row < table.rowCount(); ++row) {
        firstCells.insert(table.cell(row, 0));
        lastCells.insert(table.cell(row, table.width(row) - 1));
    }
    firstCells.erase("");
    lastCells.erase("");
    const auto isRow = [&](const std::string& line) { return line.empty() || split(line, separator).size() == width; };
    for (std::size_t row = 0; row < table.rowCount() && width > 1; ++row) {
        for (std::size_t column = 0; column < table.width(row); ++column) {
            const auto cell = table.cell(row, column);
            // A doubled quote was written by a program.
            if (cell.find('\n') == std::string_view::npos || cell.find('"') != std::string_view::npos)
                continue;
            const auto lines = split(cell, '\n');
            const auto first = split(lines.front(), separator), last = split(lines.back(), separator);
            const bool hasKnownValue = (first.size() > 1 && lastCells.contains(first.back())) ||
                                       (last.size() > 1 && firstCells.contains(last.front()));
            const bool hasRowsWidths = column + first.size() == width &&
                                       last.size() + table.width(row) - column - 1 == width &&
                                       std::all_of(lines.begin() + 1, lines.end() - 1, isRow);
            if (hasRowsWidths && (separator == '\t' || hasKnownValue))
                return StrayQuote{table.line(row), separator == '\t' && (hasKnownValue || lines.size() > 2)};
        }
    }
    return std::nullopt;
}

/// Removes Excel's first line, as in "sep=;", and returns the separator that it states.
std::optional<char> takeStatedSeparator(std::string_view& text) {
    auto rest = text;
    auto line = takeLine(rest);
    if (line.size() > 2 && line.starts_with('"') && line.ends_with('"'))
        line = line.substr(1, line.size() - 2);
    if (line.size() != 5 || asciiLower(std::string(line.substr(0, 4))) != "sep=" || line.back() == '"')
        return std::nullopt;
    text = rest;
    return line.back();
}

} // namespace

std::optional<Table> readDelimited(std::string_view text, const DataOptions& options, Task task,
                                   std::vector<std::string>& notes) {
    const auto stated = takeStatedSeparator(text);
    const int firstLine = stated ? 2 : 1;
    const DialectFinder finder(text, options);
    const auto dialect = stated ? Dialect{*stated, finder.isPadded(*stated)} : finder.find(task);
    if (!dialect)
        return std::nullopt;
    if (dialect->isPadded)
        notes.emplace_back("The header has a space after each separator, so that space is left out of every cell.");

    Table table(options.path);
    const bool hasTabs = dialect->separator == '\t';
    const auto quotes = hasTabs ? Quotes::Strict : dialect->separator == '\n' ? Quotes::Lenient : Quotes::Csv;
    if (dialect->separator == '\n')
        notes.emplace_back("The commas are those of prose, so the file is read as one column.");
    Splitter splitter(text, *dialect, quotes, firstLine);
    const bool isWellQuoted = splitter.fill(table);
    if (!isWellQuoted && !options.isTakenAsIs && text.find("\\\"") != std::string_view::npos) {
        Table escaped(options.path);
        if (Splitter(text, {dialect->separator, dialect->isPadded, true}, quotes, firstLine).fill(escaped)) {
            notes.emplace_back("Within quotes, \\\" is read as a quote.");
            return escaped;
        }
    }
    const auto continued = splitter.firstContinuedLine();
    const auto stray = isWellQuoted && continued ? findStrayQuote(table, dialect->separator) : std::nullopt;
    if (isWellQuoted && !stray) {
        if (continued)
            notes.push_back(
                concat("A quoted cell on line ", *continued, " goes on over the next line, as one example."));
        return table;
    }
    if (stray && !stray->isCertain)
        throw InputError(options.path.string(), ", line ", stray->line,
                         ": a quote opens here that may take in the rows below. ",
                         "Put the whole cell in quotes, and write each quote inside it twice.");
    if (!hasTabs)
        throw InputError(options.path.string(), ", line ", splitter.line(), ": a cell opens with a quote that does ",
                         "not close at its end. Put the whole cell in quotes, and write each quote inside it twice.");
    if (stray)
        notes.push_back(
            concat("Quotes are read as text, since the one on line ", stray->line, " would take in the rows below."));
    // GLUE's files are like this.
    table = Table(options.path);
    Splitter(text, *dialect, Quotes::Literal, firstLine).fill(table);
    return table;
}

} // namespace headscope
