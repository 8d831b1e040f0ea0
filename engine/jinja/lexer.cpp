#include "engine/jinja/lexer.h"

#include "engine/core/strings.h"
#include "engine/core/utf8.h"
#include "engine/jinja/budget.h"
#include "engine/jinja/text.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace headscope::jinja {
namespace {

constexpr std::string_view decimalDigits = "0123456789";
constexpr std::string_view nameCharacters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";

class Lexer {
public:
    Lexer(std::string_view source, int& line) : m_source(source), m_line(line) {}

    std::vector<Token> run() {
        while (!rest().empty()) {
            readText();
            if (rest().starts_with("{#"))
                skipComment();
            else if (!rest().empty())
                readTag();
        }
        emit(Token::Type::End, "");
        return std::move(m_tokens);
    }

private:
    std::string_view rest() const { return m_source.substr(m_at); }
    /// Zero beyond the end.
    char peek(std::size_t ahead) const { return ahead < rest().size() ? rest()[ahead] : '\0'; }
    bool peekIsIn(std::size_t ahead, std::string_view set) const { return set.find(peek(ahead)) != set.npos; }
    std::size_t endOfRun(std::size_t from, std::string_view set) const {
        return std::min(rest().find_first_not_of(set, from), rest().size());
    }
    void emit(Token::Type type, std::string_view text) { m_tokens.push_back({type, std::string(text), m_line}); }
    void skipBlanks() { take(rest().size() - stripped(rest(), Ends::Left).size()); }

    std::string_view take(std::size_t bytes) {
        const auto taken = rest().substr(0, bytes);
        m_line += static_cast<int>(std::ranges::count(taken, '\n'));
        m_at += taken.size();
        return taken;
    }

    void readText() {
        std::size_t size = 0;
        while (size < rest().size() && (peek(size) != '{' || !peekIsIn(size + 1, "{%#")))
            ++size;
        auto text = rest().substr(0, size);
        if (peek(size + 2) == '-') {
            text = stripped(text, Ends::Right);
        } else if (peekIsIn(size + 1, "%#") && peek(size + 2) != '+') {
            // lstrip_blocks: the indentation of a tag that begins its line.
            const auto lineStart = text.rfind('\n') + 1;
            const bool beginsLine = lineStart > 0 || m_at == 0 || m_source[m_at - 1] == '\n';
            if (beginsLine && stripped(text.substr(lineStart), Ends::Left).empty())
                text = text.substr(0, lineStart);
        }
        if (!text.empty())
            emit(Token::Type::Text, text);
        take(size);
    }

    void takeOpening() { take(peekIsIn(2, "+-") ? 3 : 2); }

    /// `sign` is what stands before the closing delimiter.
    void skipAfterClosing(char sign, bool trimsNewline) {
        if (sign == '-')
            skipBlanks();
        else if (trimsNewline && sign != '+' && peek(0) == '\n')
            take(1);
    }

    void skipComment() {
        takeOpening();
        const auto end = rest().find("#}");
        if (end == std::string_view::npos)
            throw InputError("a comment lacks its '#}'");
        const char sign = end > 0 ? peek(end - 1) : '\0';
        take(end + 2);
        skipAfterClosing(sign, true);
    }

    void readTag() {
        const bool isStatement = peek(1) == '%';
        const std::string_view closing = isStatement ? "%}" : "}}";
        const int openingLine = m_line;
        emit(Token::Type::Symbol, rest().substr(0, 2));
        takeOpening();
        skipBlanks();
        // Its contents need not be tokens, so the parser would come too late to name it.
        if (isStatement && rest().substr(0, endOfRun(0, nameCharacters)) == "raw")
            refuse("the tag 'raw'");
        for (m_openBraces = 0; !rest().empty(); skipBlanks()) {
            const std::size_t signs = peekIsIn(0, isStatement ? "+-" : "-");
            if (m_openBraces == 0 && rest().substr(signs).starts_with(closing)) {
                emit(Token::Type::Symbol, closing);
                return skipAfterClosing(take(signs + 2).front(), isStatement);
            }
            readToken();
        }
        m_line = openingLine;
        throw InputError("a tag lacks its '", closing, "'");
    }

    void readToken() {
        if (peekIsIn(0, decimalDigits))
            return readNumber();
        if (peekIsIn(0, "'\""))
            return readString();
        if (const auto size = endOfRun(0, nameCharacters); size > longestName)
            refuse("a name of more than ", longestName, " letters");
        else if (size > 0)
            return emit(Token::Type::Name, take(size));
        constexpr std::array<std::string_view, 6> pairs{"==", "!=", "<=", ">=", "//", "**"};
        if (std::ranges::find(pairs, rest().substr(0, 2)) != pairs.end())
            return emit(Token::Type::Symbol, take(2));
        if (!peekIsIn(0, "+-*/%~<>=()[]{}.,:|"))
            throw InputError("unexpected character at '", excerpt(rest()), "'");
        m_openBraces += (peek(0) == '{') - (peek(0) == '}' && m_openBraces > 0);
        emit(Token::Type::Symbol, take(1));
    }

    void readNumber() {
        const auto wholeSize = endOfRun(0, decimalDigits);
        auto size = wholeSize;
        // In a.0.1, both are indices.
        if (m_source[m_at - 1] != '.') {
            if (peek(size) == '.' && peekIsIn(size + 1, decimalDigits))
                size = endOfRun(size + 1, decimalDigits);
            const auto exponent = size + 1 + peekIsIn(size + 1, "+-");
            if (peekIsIn(size, "eE") && peekIsIn(exponent, decimalDigits))
                size = endOfRun(exponent, decimalDigits);
        }
        if (peekIsIn(size, nameCharacters) || (peek(0) == '0' && wholeSize > 1))
            refuse("the number '", excerpt(rest().substr(0, endOfRun(size, nameCharacters))), "'");
        emit(size == wholeSize ? Token::Type::Integer : Token::Type::Real, take(size));
    }

    void readString() {
        Token token{Token::Type::String, {}, m_line};
        const char quote = take(1).front();
        while (!rest().empty() && peek(0) != quote) {
            const char character = take(1).front();
            token.text += character == '\\' ? readEscape() : std::string(1, character);
        }
        if (take(1).empty()) {
            m_line = token.line;
            throw InputError("a string lacks its closing quote");
        }
        m_tokens.push_back(std::move(token));
    }

    std::string readEscape() {
        constexpr std::string_view letters = "abfnrtv\\'\"", meanings = "\a\b\f\n\r\t\v\\'\"";
        const char letter = peek(0);
        if (letter == 'N' || static_cast<unsigned char>(letter) >= 0x80)
            refuse("the escape at '\\", excerpt(rest()), "'");
        if (const auto octal = rest().substr(0, 3); peekIsIn(0, "01234567"))
            return readCode(std::min(octal.find_first_not_of("01234567"), octal.size()), 8);
        if (!peekIsIn(0, letters) && !peekIsIn(0, "xuU\n"))
            return "\\";
        take(1);
        if (const auto known = letters.find(letter); known != std::string_view::npos)
            return std::string(meanings.substr(known, 1));
        return letter == '\n' ? "" : readCode(letter == 'x' ? 2 : letter == 'u' ? 4 : 8, 16);
    }

    std::string readCode(std::size_t size, int base) {
        const auto digits = leadingBytes(rest(), size);
        std::uint32_t code = 0;
        const auto* end = std::from_chars(digits.data(), digits.data() + digits.size(), code, base).ptr;
        if (static_cast<std::size_t>(end - digits.data()) != size || code > 0x10FFFF ||
            (code >= 0xD800 && code < 0xE000))
            throw InputError("the escape '", excerpt(digits), "' is no character's code");
        take(size);
        return encodeUtf8(std::u32string{code});
    }

    std::string_view m_source;
    int& m_line;
    std::size_t m_at = 0;
    /// A dict's closing braces do not end a tag.
    int m_openBraces = 0;
    std::vector<Token> m_tokens;
};

} // namespace

std::vector<Token> tokenize(std::string_view source, int& line) {
    if (source.size() > longestSource)
        throw InputError("the template is larger than ", longestSource / mebibyte, " MiB");
    if (!isValidUtf8(source))
        throw InputError("the template is not UTF-8");
    auto text = replaceAll(replaceAll(std::string(source), "\r\n", "\n"), "\r", "\n");
    if (text.ends_with('\n'))
        text.pop_back();
    line = 1;
    return Lexer(text, line).run();
}

} // namespace headscope::jinja
