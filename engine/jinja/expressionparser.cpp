#include "engine/jinja/expressionparser.h"

#include "engine/core/strings.h"

#include <algorithm>
#include <charconv>
#include <set>

namespace headscope::jinja {
namespace {

using Node = Expression::Type;

void attach(Expression& parent, Expression operand) {
    parent.height = std::max(parent.height, operand.height + 1);
    if (parent.height > tallestExpression)
        throw InputError("an expression chains more than ", tallestExpression, " operations");
    parent.operands.push_back(std::move(operand));
}

} // namespace

const Token& ExpressionParser::peek(std::size_t ahead) const {
    return m_tokens[std::min(m_at + ahead, m_tokens.size() - 1)];
}

const Token& ExpressionParser::next() {
    const auto& token = peek();
    m_line = token.line;
    ++m_at;
    return token;
}

bool ExpressionParser::sees(std::string_view text, std::size_t ahead) const {
    const auto& token = peek(ahead);
    return (token.type == Token::Type::Symbol || token.type == Token::Type::Name) && token.text == text;
}

bool ExpressionParser::accept(std::string_view text) {
    const bool isSeen = sees(text);
    if (isSeen)
        next();
    return isSeen;
}

void ExpressionParser::expect(std::string_view text) {
    if (!accept(text))
        failExpecting(concat("'", text, "'"));
}

const std::string& ExpressionParser::expectName() {
    if (peek().type != Token::Type::Name)
        failExpecting("a name");
    return next().text;
}

void ExpressionParser::failExpecting(std::string_view expected) {
    const auto& token = next();
    throw InputError("expected ", expected, ", but found ",
                     token.type == Token::Type::End ? "the end" : concat("'", excerpt(token.text), "'"));
}

std::optional<Value> ExpressionParser::constantNamed(std::string_view name) {
    if (name == "true" || name == "True" || name == "false" || name == "False")
        return Value::boolean(name.ends_with("rue"));
    return name == "none" || name == "None" ? std::optional(Value()) : std::nullopt;
}

template <typename... Operands>
Expression ExpressionParser::make(Node type, Operands... operands) {
    Expression expression{.type = type, .line = m_line};
    (attach(expression, std::move(operands)), ...);
    return expression;
}

Expression ExpressionParser::makeConstant(Value value) {
    return {.line = m_line, .constant = std::move(value)};
}

Expression ExpressionParser::parseTuple(bool allowsChoice) {
    const auto parseItem = [&] { return allowsChoice ? parseChoice() : parseOr(); };
    auto first = parseItem();
    if (!sees(","))
        return first;
    auto tuple = make(Node::Tuple, std::move(first));
    while (accept(",") && !sees(")") && !sees("}}") && !sees("%}"))
        attach(tuple, parseItem());
    return tuple;
}

Expression ExpressionParser::parseChoice() {
    const auto descent = descend();
    auto value = parseOr();
    while (accept("if")) {
        auto condition = parseOr();
        auto otherwise = accept("else") ? parseChoice() : makeConstant(Value::undefined("else"));
        value = make(Node::Choice, std::move(condition), std::move(value), std::move(otherwise));
    }
    return value;
}

Expression ExpressionParser::parseOr() {
    auto value = parseAnd();
    while (accept("or"))
        value = make(Node::Or, std::move(value), parseAnd());
    return value;
}

Expression ExpressionParser::parseAnd() {
    auto value = parseNot();
    while (accept("and"))
        value = make(Node::And, std::move(value), parseNot());
    return value;
}

Expression ExpressionParser::parseNot() {
    if (!accept("not"))
        return parseComparison();
    const auto descent = descend();
    return make(Node::Not, parseNot());
}

Expression ExpressionParser::parseComparison() {
    const auto acceptComparison = [this]() -> Operator {
        for (const auto* symbol : {"==", "!=", "<", "<=", ">", ">=", "in"})
            if (accept(symbol))
                return operatorFor(symbol);
        return sees("in", 1) && accept("not") && accept("in") ? operatorFor("not in") : nullptr;
    };
    auto first = parseArithmetic(0);
    auto comparison = acceptComparison();
    if (!comparison)
        return first;
    auto chain = make(Node::Comparison, std::move(first));
    for (; comparison; comparison = acceptComparison()) {
        chain.operators.push_back(comparison);
        attach(chain, parseArithmetic(0));
    }
    return chain;
}

Expression ExpressionParser::parseArithmetic(std::size_t level) {
    static const std::vector<std::vector<std::string_view>> levels{{"+", "-"}, {"~"}, {"*", "/", "//", "%"}, {"**"}};
    if (level == levels.size())
        return parseFilters(parseSigned());
    auto value = parseArithmetic(level + 1);
    while (std::ranges::any_of(levels[level], [this](std::string_view symbol) { return sees(symbol); })) {
        const auto operation = operatorFor(next().text);
        value = make(Node::Arithmetic, std::move(value));
        value.operators = {operation};
        attach(value, parseArithmetic(level + 1));
    }
    return value;
}

Expression ExpressionParser::parseSigned() {
    if (!sees("-") && !sees("+"))
        return parsePostfixes(parsePrimary());
    const auto descent = descend();
    const auto type = next().text == "-" ? Node::Minus : Node::Plus;
    return make(type, parseSigned());
}

Expression ExpressionParser::parsePrimary() {
    if (peek().type == Token::Type::Name)
        return parseName();
    if (peek().type == Token::Type::Integer || peek().type == Token::Type::Real)
        return parseNumeral();
    if (peek().type == Token::Type::String) {
        std::string text;
        while (peek().type == Token::Type::String)
            text += next().text;
        return makeConstant(Value(std::move(text)));
    }
    if (accept("(")) {
        auto inner = sees(")") ? make(Node::Tuple) : parseTuple();
        expect(")");
        return inner;
    }
    if (!sees("[") && !sees("{"))
        failExpecting("a value");
    const bool isDict = next().text == "{";
    const auto* closing = isDict ? "}" : "]";
    auto collection = make(isDict ? Node::Dict : Node::List);
    while (!sees(closing)) {
        attach(collection, parseChoice());
        if (isDict) {
            expect(":");
            attach(collection, parseChoice());
        }
        if (!accept(","))
            break;
    }
    expect(closing);
    return collection;
}

Expression ExpressionParser::parseName() {
    const auto& name = next().text;
    if (auto constant = constantNamed(name))
        return makeConstant(*std::move(constant));
    const bool isSpecial = name == "self" || (isInMacro && (name == "varargs" || name == "kwargs" || name == "caller"));
    auto variable = make(isSpecial ? Node::Unsupported : Node::Variable);
    variable.name = name;
    mentions.emplace(name, false);
    return variable;
}

Expression ExpressionParser::parseNumeral() {
    const auto& [type, text, line] = next();
    std::int64_t whole = 0;
    if (type == Token::Type::Integer &&
        std::from_chars(text.data(), text.data() + text.size(), whole).ec == std::errc())
        return makeConstant(Value::integer(whole));
    const auto real = parseNumber(text);
    if (type == Token::Type::Integer || !real)
        refuse("a number beyond 64 bits");
    return makeConstant(Value::real(*real));
}

Expression ExpressionParser::parsePostfixes(Expression value) {
    while (true) {
        if (accept("[")) {
            value = parseSubscript(std::move(value));
        } else if (sees("(")) {
            auto name = value.name;
            value = make(Node::Call, std::move(value));
            value.name = std::move(name);
            parseArguments(value);
        } else if (!accept(".")) {
            return value;
        } else if (peek().type == Token::Type::Integer) {
            value = make(Node::Item, std::move(value), parseNumeral());
        } else {
            value = make(Node::Attribute, std::move(value));
            value.name = expectName();
            value.constant = Value(value.name);
        }
    }
}

Expression ExpressionParser::parseSubscript(Expression owner) {
    const auto parseBound = [this] { return sees(":") || sees("]") ? makeConstant({}) : parseChoice(); };
    auto subscript = make(Node::Item, std::move(owner));
    attach(subscript, sees(":") ? makeConstant({}) : parseChoice());
    if (accept(":")) {
        subscript.type = Node::Slice;
        attach(subscript, parseBound());
        attach(subscript, accept(":") ? parseBound() : makeConstant({}));
    }
    expect("]");
    return subscript;
}

Expression ExpressionParser::parseFilters(Expression value) {
    while (sees("|") || sees("is")) {
        if (next().text == "is") {
            value = parseTest(std::move(value));
        } else {
            value = make(Node::Filter, std::move(value));
            value.name = expectName();
            if (sees("("))
                parseArguments(value);
        }
    }
    return value;
}

Expression ExpressionParser::parseTest(Expression value) {
    const bool isNegated = accept("not");
    auto test = make(Node::Test, std::move(value));
    test.name = expectName();
    const bool seesValue = peek().type != Token::Type::Symbol || sees("[") || sees("{");
    if (sees("("))
        parseArguments(test);
    else if (seesValue && !sees("else") && !sees("or") && !sees("and"))
        attach(test, parsePostfixes(parsePrimary()));
    if (isNegated)
        return make(Node::Not, std::move(test));
    return test;
}

void ExpressionParser::parseArguments(Expression& call) {
    std::set<std::string> seen;
    expect("(");
    while (!sees(")")) {
        if (accept("*"))
            refuse("unpacking arguments with '*'");
        if (accept("**")) {
            call.keywords.emplace_back();
            attach(call, parseChoice());
            break;
        }
        if (sees("=", 1) || !call.keywords.empty()) {
            call.keywords.push_back(expectName());
            if (!seen.insert(call.keywords.back()).second)
                throw InputError("the argument '", call.keywords.back(), "' is given twice");
            expect("=");
        }
        attach(call, parseChoice());
        if (!accept(","))
            break;
    }
    expect(")");
}

} // namespace headscope::jinja
