#include "engine/data/conllu.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/io/textfile.h"

#include <algorithm>
#include <utility>

namespace headscope {
namespace {

enum Column { Id, Form, Lemma, UniversalTag, OwnTag, Features, Head, Relation, Enhanced, Misc, ColumnCount };

struct Row {
    std::string form;
    /// The governor's id. Zero for the root, and for a word that is not parsed.
    int head = 0;
    std::string relation;
    int line = 0;
};

/// What the text spells as one: a word, or a multiword token.
struct Token {
    std::string form;
    int firstId = 0;
    int lastId = 0;
    bool hasSpaceAfter = true;
    int line = 0;
};

struct Block {
    std::string text;
    std::vector<Token> tokens;
    std::vector<Row> rows;
};

std::string plainRelation(const std::string& name) {
    const auto plain = asciiLower(name.substr(0, name.find(':')));
    return plain == "dobj" ? "obj" : plain == "nsubjpass" ? "nsubj" : plain;
}

/// Where each token begins. Empty unless the text consists of just these tokens and white space.
std::vector<std::size_t> locate(const std::vector<Token>& tokens, std::string_view text) {
    std::vector<std::size_t> starts;
    starts.reserve(tokens.size());
    std::size_t end = 0;
    for (const auto& token : tokens) {
        const auto start = text.find(token.form, end);
        if (start == std::string_view::npos || !isBlank(text.substr(end, start - end)))
            return {};
        starts.push_back(start);
        end = start + token.form.size();
    }
    return isBlank(text.substr(end)) ? starts : std::vector<std::size_t>();
}

std::string spelling(const std::vector<Token>& tokens) {
    std::string text;
    for (const auto& token : tokens)
        text += token.hasSpaceAfter && &token != &tokens.back() ? token.form + ' ' : token.form;
    return text;
}

/// Returns the index of the word that each row became.
std::vector<int> addWords(ParsedSentence& sentence, const Block& block, const std::vector<std::size_t>& starts) {
    std::vector<int> wordOfRow;
    wordOfRow.reserve(block.rows.size());
    for (std::size_t index = 0; index < starts.size(); ++index) {
        const auto& token = block.tokens[index];
        std::string parts;
        for (int id = token.firstId; id <= token.lastId; ++id)
            parts += block.rows[id - 1].form;
        const bool isSpeltOut = parts == token.form;
        auto begin = starts[index];
        for (int id = token.firstId; id <= token.lastId; ++id) {
            if (isSpeltOut || id == token.firstId) {
                const auto end = begin + (isSpeltOut ? block.rows[id - 1].form : token.form).size();
                sentence.words.push_back({std::exchange(begin, end), end});
            }
            wordOfRow.push_back(static_cast<int>(sentence.words.size()) - 1);
        }
    }
    return wordOfRow;
}

class ConlluReader {
public:
    explicit ConlluReader(const fs::path& path) : m_path(path) {}

    std::vector<ParsedSentence> read(std::string_view text, std::vector<std::string>& notes) {
        for (int line = 1; !text.empty(); ++line) {
            const auto content = takeLine(text);
            if (isBlank(content))
                finishSentence();
            else if (content.starts_with('#'))
                readComment(content.substr(1));
            else
                readRow(content, line);
        }
        finishSentence();
        if (m_sentences.empty())
            throw InputError(m_path.string(), " has no sentence. Choose a CoNLL-U file, such as a Universal ",
                             "Dependencies treebank.");
        if (m_respelt > 0)
            notes.push_back(concat(m_path.filename().string(), ": sentences whose '# text' differs from their words, ",
                                   "which are read instead: ", m_respelt, " (the first on line ", m_firstRespelt,
                                   ")."));
        return std::move(m_sentences);
    }

private:
    template <typename... Parts>
    [[noreturn]] void refuse(int line, const Parts&... parts) const {
        throw InputError(m_path.string(), ", line ", line, ": ", parts...);
    }

    void readComment(std::string_view comment) {
        const auto sign = comment.find('=');
        if (sign != std::string_view::npos && trimmed(comment.substr(0, sign)) == "text")
            m_block.text = trimmed(comment.substr(sign + 1));
    }

    void readRow(std::string_view content, int line) {
        const auto cells = split(content, '\t');
        if (cells.size() != ColumnCount)
            refuse(line, "'", excerpt(content), "' has ", cells.size(), cells.size() == 1 ? " column" : " columns",
                   ", but CoNLL-U has ten, separated by tabs. Save the parse in that format.");
        // An empty node is no part of the text or of the basic tree.
        if (const auto parts = split(cells[Id], '.');
            parts.size() == 2 && parseInteger(parts[0]) && parseInteger(parts[1]))
            return;
        const auto range = split(cells[Id], '-');
        const int id = static_cast<int>(m_block.rows.size()) + 1;
        const int lastId = parseInteger(range.back()).value_or(0);
        const bool isCovered = !m_block.tokens.empty() && m_block.tokens.back().lastId >= id;
        if (range.size() > 2 || parseInteger(range.front()) != id || lastId < id || (isCovered && range.size() == 2))
            refuse(line, "the id is '", excerpt(cells[Id]), "' where word ", id, " should come. Number each ",
                   "sentence's words from 1, and put an empty line between sentences.");
        if (isBlank(cells[Form]))
            refuse(line, "the word is empty. Put it in the second column.");
        if (!isCovered) {
            const bool hasSpaceAfter = std::ranges::count(split(trimmed(cells[Misc]), '|'), "SpaceAfter=No") == 0;
            m_block.tokens.push_back({cells[Form], id, lastId, hasSpaceAfter, line});
        }
        if (range.size() == 2)
            return;
        const int head = cells[Head] == "_" ? 0 : parseInteger(cells[Head]).value_or(-1);
        if (head < 0)
            refuse(line, "the head is '", excerpt(cells[Head]), "'. Put the governor's id in the seventh column, ",
                   "or 0 for the root.");
        m_block.rows.push_back({cells[Form], head, plainRelation(cells[Relation]), line});
    }

    void check(const Block& block) const {
        const auto words = std::ssize(block.rows);
        if (const auto& last = block.tokens.back(); last.lastId > words)
            refuse(last.line, "this token goes up to word ", last.lastId, ", but the sentence ends after word ", words,
                   ". Add the missing words.");
        for (const auto& row : block.rows)
            if (row.head > words)
                refuse(row.line, "the head is word ", row.head, ", but the sentence ends after word ", words,
                       ". Correct the seventh column.");
    }

    void finishSentence() {
        const auto block = std::exchange(m_block, {});
        if (block.tokens.empty())
            return;
        check(block);
        ParsedSentence sentence{.text = block.text, .line = block.tokens.front().line};
        auto starts = locate(block.tokens, sentence.text);
        if (starts.empty()) {
            if (!block.text.empty() && m_respelt++ == 0)
                m_firstRespelt = sentence.line;
            sentence.text = spelling(block.tokens);
            starts = locate(block.tokens, sentence.text);
        }
        const auto wordOfRow = addWords(sentence, block, starts);
        for (std::size_t index = 0; index < wordOfRow.size(); ++index)
            if (const auto& row = block.rows[index]; row.head > 0 && wordOfRow[row.head - 1] != wordOfRow[index])
                sentence.dependencies.push_back({wordOfRow[index], wordOfRow[row.head - 1], row.relation});
        m_sentences.push_back(std::move(sentence));
    }

    const fs::path& m_path;
    Block m_block;
    std::vector<ParsedSentence> m_sentences;
    int m_respelt = 0;
    int m_firstRespelt = 0;
};

} // namespace

std::vector<ParsedSentence> readConllu(const fs::path& path, std::vector<std::string>& notes) {
    return ConlluReader(path).read(readText(path, {}), notes);
}

} // namespace headscope
