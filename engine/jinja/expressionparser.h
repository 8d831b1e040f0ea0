#pragma once

#include "engine/jinja/lexer.h"
#include "engine/jinja/syntax.h"

namespace headscope::jinja {

/// Walks the tokens, and reads expressions with Jinja's precedence. The parser of tags builds on it.
class ExpressionParser {
protected:
    /// `line` follows the tokens.
    ExpressionParser(std::vector<Token> tokens, int& line) : m_tokens(std::move(tokens)), m_line(line) {}

    const Token& peek(std::size_t ahead = 0) const;
    const Token& next();
    /// Whether the token is that symbol or word.
    bool sees(std::string_view text, std::size_t ahead = 0) const;
    bool accept(std::string_view text);
    void expect(std::string_view text);
    const std::string& expectName();
    [[noreturn]] void failExpecting(std::string_view expected);
    Descent descend() { return {m_depth, deepestNesting, "tags and brackets"}; }

    /// With commas, a tuple. `if` and `for` take no inline `if`.
    Expression parseTuple(bool allowsChoice = true);
    Expression parseChoice();
    static std::optional<Value> constantNamed(std::string_view name);

    /// Of the scope that is being read.
    Mentions mentions;
    bool isInMacro = false;

private:
    template <typename... Operands>
    Expression make(Expression::Type type, Operands... operands);
    Expression makeConstant(Value value);
    Expression parseOr();
    Expression parseAnd();
    Expression parseNot();
    Expression parseComparison();
    Expression parseArithmetic(std::size_t level);
    Expression parseSigned();
    Expression parsePrimary();
    Expression parseName();
    Expression parseNumeral();
    Expression parsePostfixes(Expression value);
    Expression parseSubscript(Expression owner);
    Expression parseFilters(Expression value);
    Expression parseTest(Expression value);
    void parseArguments(Expression& call);

    std::vector<Token> m_tokens;
    int& m_line;
    std::size_t m_at = 0;
    int m_depth = 0;
};

} // namespace headscope::jinja
