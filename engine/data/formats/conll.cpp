#include "engine/core/strings.h"
#include "engine/data/columnclues.h"
#include "engine/data/formats/tablereaders.h"

#include <algorithm>
#include <fnmatch.h>
#include <map>
#include <set>
#include <utility>

namespace headscope {
namespace {

using TokenCells = std::vector<std::string>;

bool isEntityTag(const std::string& tag) {
    return ::fnmatch("@([OBI]|[BIESLUM][-_]?*)", tag.c_str(), FNM_EXTMATCH) == 0;
}

bool isCapitalTag(const std::string& tag) {
    return std::ranges::none_of(tag,
                                [](unsigned char letter) { return (letter >= 'a' && letter <= 'z') || letter > 0x7F; });
}

/// Between tabs a token may hold spaces.
TokenCells cellsOfToken(std::string_view line) {
    const auto content = trimmed(line);
    auto cells = split(content, content.find('\t') == std::string::npos ? ' ' : '\t');
    std::ranges::transform(cells, cells.begin(), trimmed);
    std::erase(cells, "");
    return cells;
}

bool startsDocument(const TokenCells& cells) {
    return cells.front() == "-DOCSTART-";
}

bool namesTokenColumns(const TokenCells& cells) {
    const auto isName = [](const std::string& cell) {
        return ::fnmatch("@(token|word|form|text|id|pos|upos|chunk|lemma|tag|label|ner|nertag|entity)?(s)",
                         plainName(cell).c_str(), FNM_EXTMATCH) == 0;
    };
    return cells.size() > 1 && std::ranges::all_of(cells, isName) && !isCapitalTag(cells.back());
}

/// What each column holds, as the first lines tell.
struct TokenLayout {
    std::size_t width = 0;
    std::size_t token = 0;
    std::vector<std::pair<std::string, std::size_t>> tags;
    /// By which the token "#" is told from a comment.
    std::set<std::string> lastCells;

    bool fits(const TokenCells& cells) const {
        return token == 0 && cells.size() == width &&
               (width == 1 || lastCells.contains(cells.back()) || isEntityTag(cells.back()) || cells.back() == "#" ||
                cells.back() == "SYM");
    }
};

std::vector<TokenCells> sampleTokens(std::string_view text) {
    constexpr std::size_t mostTokens = 5000;
    std::vector<TokenCells> sample;
    while (!text.empty() && sample.size() < mostTokens)
        if (const auto line = takeLine(text); !isBlank(line) && !line.starts_with('#'))
            if (auto cells = cellsOfToken(line);
                !startsDocument(cells) && (!sample.empty() || !namesTokenColumns(cells)))
                sample.push_back(std::move(cells));
    return sample;
}

TokenLayout layoutOf(std::vector<TokenCells> sample) {
    TokenLayout layout;
    std::map<std::size_t, int> rowsOfWidth{{0, 0}};
    for (const auto& cells : sample)
        ++rowsOfWidth[cells.size()];
    const auto width = layout.width =
        std::ranges::max_element(rowsOfWidth, {}, [](const auto& entry) { return entry.second; })->first;
    std::erase_if(sample, [width](const TokenCells& cells) { return cells.size() != width; });
    for (const auto& cells : sample)
        layout.lastCells.insert(cells.back());
    const auto share = [&sample](std::size_t column, auto test) {
        return static_cast<double>(std::ranges::count_if(
                   sample, [&](const TokenCells& cells) { return static_cast<bool>(test(cells[column])); })) /
               static_cast<double>(sample.size());
    };
    const auto holdsEntities = [&](std::size_t column) { return share(column, isEntityTag) > 0.9; };
    // Some sets begin with the token's number, and some with its tag.
    if (width > 1 && (share(0, parseInteger) == 1 || (holdsEntities(0) && !holdsEntities(width - 1))))
        layout.token = 1;

    std::optional<std::size_t> entities, chunks, partsOfSpeech, last;
    for (std::size_t column = 0; column < width; ++column) {
        if (column == layout.token ||
            share(column, [](const auto& cell) { return cell == "_" || cell == "-" || parseInteger(cell); }) == 1)
            continue;
        last = column;
        if (!holdsEntities(column))
            partsOfSpeech = !partsOfSpeech && share(column, isCapitalTag) > 0.9 ? column : partsOfSpeech;
        else if (share(column, [](const auto& tag) { return tag == "B-NP" || tag == "I-NP"; }) > 0)
            chunks = column;
        else
            entities = entities.value_or(column);
    }
    // Tags may be numbers too.
    if (!last && width > layout.token + 1)
        last = width - 1;
    const auto main = entities ? entities : last;
    for (const auto& [name, column] : {std::pair{"tags", main}, {"pos", partsOfSpeech}, {"chunk", chunks}})
        if (column && (layout.tags.empty() || column != main))
            layout.tags.emplace_back(name, *column);
    for (auto column = layout.token + 1; column < width; ++column)
        if (column != main && column != partsOfSpeech && column != chunks)
            layout.tags.emplace_back(concat("column", column + 1), column);
    return layout;
}

class ConllReader {
public:
    ConllReader(const fs::path& path, std::string_view text, bool isConllu)
        : m_table(path), m_isConllu(isConllu),
          m_layout(isConllu ? TokenLayout{10, 1, {{"tags", 3}, {"lemma", 2}, {"upos", 3}, {"xpos", 4}, {"deprel", 7}}}
                            : layoutOf(sampleTokens(text))) {}

    Table read(std::string_view text, std::vector<std::string>& notes) {
        for (int line = 1; !text.empty(); ++line) {
            const auto content = takeLine(text);
            isBlank(content) ? finishSentence() : readLine(content, line);
        }
        finishSentence();
        constexpr std::size_t longestLoneSentence = 1000;
        if (m_table.rowCount() == 1 && m_table.valueCount(0, 0) > longestLoneSentence)
            throw InputError(m_table.path.string(), " has ", m_table.valueCount(0, 0),
                             " tokens and no sentences. Put an empty line after each sentence.");
        if (m_withoutToken > 0)
            notes.push_back(concat("Lines left out because they have tags but no token: ", m_withoutToken, "."));
        return std::move(m_table);
    }

private:
    void readLine(std::string_view content, int line) {
        const auto cells = cellsOfToken(content);
        const bool isFirst = std::exchange(m_isAtStart, false);
        if (startsDocument(cells))
            return finishSentence();
        if (content.starts_with('#') && !m_layout.fits(cells) && (m_words.empty() || m_layout.token > 0)) {
            if (::fnmatch("#*( )text*( )=*", std::string(content.substr(0, 20)).c_str(), FNM_EXTMATCH) == 0)
                m_statedText = trimmed(content.substr(content.find('=') + 1));
            return;
        }
        // A range such as "2-3" or an empty node such as "5.1" is no word.
        if ((isFirst && namesTokenColumns(cells)) ||
            (m_isConllu && cells.front().find_first_of("-.") != std::string::npos))
            return;
        if (m_layout.token == 0 && cells.size() + 1 == m_layout.width &&
            (content.starts_with(' ') || content.starts_with('\t'))) {
            ++m_withoutToken;
            return;
        }
        if (cells.size() != m_layout.width)
            throw InputError(m_table.path.string(), ", line ", line, ": '", excerpt(content), "' has ", cells.size(),
                             cells.size() == 1 ? " column" : " columns", " where the other tokens have ",
                             m_layout.width,
                             ". Give each token all its tags, with tabs between them if it holds a space.");
        if (m_words.empty())
            m_table.startRow(line);
        m_words += (m_words.empty() ? "" : " ") + cells[m_layout.token];
        m_table.addCell("tokens", cells[m_layout.token]);
        for (const auto& [name, column] : m_layout.tags)
            m_table.addCell(name, cells[column]);
    }

    void finishSentence() {
        if (!m_words.empty()) {
            m_table.addCell("text", m_isConllu && !m_statedText.empty() ? m_statedText : m_words);
            m_table.finishRow();
        }
        m_words.clear();
        m_statedText.clear();
    }

    Table m_table;
    bool m_isConllu;
    TokenLayout m_layout;
    std::string m_words;
    std::string m_statedText;
    bool m_isAtStart = true;
    int m_withoutToken = 0;
};

} // namespace

Table readConll(const fs::path& path, std::string_view text, bool isConllu, std::vector<std::string>& notes) {
    return ConllReader(path, text, isConllu).read(text, notes);
}

} // namespace headscope
