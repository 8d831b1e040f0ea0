#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/data/formats/tablereaders.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace headscope {
namespace {

/// A string as C writes it, from its opening quote. Nothing if it is malformed.
std::optional<std::string> unquoted(std::string_view text) {
    constexpr std::string_view letters = "abfnrtv\\\"'?", meanings = "\a\b\f\n\r\t\v\\\"'?";
    if (!text.starts_with('"'))
        return std::nullopt;
    std::string plain;
    for (std::size_t at = 1; at < text.size(); ++at) {
        if (text[at] == '"')
            return at + 1 == text.size() ? std::optional(plain) : std::nullopt;
        if (text[at] != '\\' || at + 1 == text.size()) {
            plain += text[at];
        } else if (const auto known = letters.find(text[++at]); known != std::string_view::npos) {
            plain += meanings[known];
        } else {
            const bool isHex = text[at] == 'x';
            const auto digits = isHex ? text.substr(at + 1, 2) : text.substr(at, 3);
            unsigned char byte = 0;
            const auto [end, error] =
                std::from_chars(digits.data(), digits.data() + digits.size(), byte, isHex ? 16 : 8);
            if (error != std::errc())
                return std::nullopt;
            plain += static_cast<char>(byte);
            at = end - text.data() - 1;
        }
    }
    return std::nullopt;
}

class PoReader {
public:
    explicit PoReader(const fs::path& path) : m_table(path) {}

    Table read(std::string_view text, std::vector<std::string>& notes) {
        for (int line = 1; !text.empty(); ++line)
            if (const auto content = trimmed(takeLine(text)); !content.empty())
                readLine(content, line);
        finishEntry();
        if (m_fuzzy > 0)
            notes.push_back(concat("Translations that are not used because they are marked fuzzy: ", m_fuzzy, "."));
        return std::move(m_table);
    }

private:
    struct Entry {
        int line = 0;
        bool isFuzzy = false;
        std::string context;
        /// The singular, and any plural.
        std::vector<std::string> sources;
        std::vector<std::string> translations;
    };

    void readLine(const std::string& content, int line) {
        const auto quote = std::min(content.find('"'), content.size());
        const auto keyword = trimmed(std::string_view(content).substr(0, quote));
        const bool isComment = content.starts_with('#');
        if (!m_entry.translations.empty() && (isComment || keyword == "msgctxt" || keyword == "msgid"))
            finishEntry();
        if (isComment) {
            // An obsolete entry takes its flags with it.
            m_entry.isFuzzy =
                !content.starts_with("#~") &&
                (m_entry.isFuzzy || (content.starts_with("#,") && content.find("fuzzy") != std::string::npos));
            return;
        }
        const auto sources = m_entry.sources.size();
        if (keyword == "msgctxt")
            m_open = &m_entry.context;
        else if ((keyword == "msgid" && sources == 0) || (keyword == "msgid_plural" && sources == 1))
            m_open = &m_entry.sources.emplace_back();
        else if (sources > 0 && keyword == (sources == 1 && m_entry.translations.empty()
                                                ? "msgstr"
                                                : concat("msgstr[", m_entry.translations.size(), "]")))
            m_open = &m_entry.translations.emplace_back();
        else if (!keyword.empty())
            m_open = nullptr;
        const auto text = unquoted(std::string_view(content).substr(quote));
        if (!text || !m_open)
            throw InputError(m_table.path.string(), ", line ", line, ": '", excerpt(content),
                             "' does not fit into a PO entry here. ", "Correct it; 'msgfmt --check' says how.");
        *m_open += *text;
        m_entry.line = m_entry.line > 0 ? m_entry.line : line;
    }

    void finishEntry() {
        auto entry = std::exchange(m_entry, {});
        m_open = nullptr;
        // The header has no source.
        if (entry.sources.empty() || entry.sources.front().empty())
            return;
        auto& forms = entry.translations;
        if (entry.isFuzzy) {
            m_fuzzy += std::ranges::all_of(forms, isBlank) ? 0 : 1;
            forms.clear();
        }
        // A language with one form has only the plural. Arabic's first of six is for zero.
        if (entry.sources.size() == 2 && forms.size() > 1) {
            const auto singular = forms.begin() + (forms.size() == 6 ? 1 : 0);
            addPair(entry.line, entry.sources.front(), {*singular});
            forms.erase(singular);
        }
        addPair(entry.line, entry.sources.back(), forms);
    }

    void addPair(int line, const std::string& source, const std::vector<std::string>& references) {
        m_table.startRow(line);
        if (!isValidUtf8(source) || !std::ranges::all_of(references, isValidUtf8))
            throw InputError(m_table.place(m_table.rowCount() - 1),
                             "an escape such as \\351 is not UTF-8. Write the letter itself.");
        m_table.addCell("source", source);
        for (const auto& reference : references)
            if (!isBlank(reference))
                m_table.addCell("reference", reference);
        m_table.finishRow();
    }

    Table m_table;
    Entry m_entry;
    /// The string that a line without a keyword continues.
    std::string* m_open = nullptr;
    int m_fuzzy = 0;
};

} // namespace

Table readPo(const fs::path& path, std::string_view text, std::vector<std::string>& notes) {
    return PoReader(path).read(text, notes);
}

} // namespace headscope
