#include "engine/jinja/parser.h"

#include "engine/jinja/expressionparser.h"

#include <algorithm>
#include <utility>

namespace headscope::jinja {
namespace {

class Parser : ExpressionParser {
public:
    Parser(std::vector<Token> tokens, int& line) : ExpressionParser(std::move(tokens), line) {}

    Block run() { return parseScope({}, false); }

private:
    using Tag = Statement::Type;
    using Endings = std::initializer_list<std::string_view>;

    /// Stops before the name of one of the closing tags, or without any at the end of the template.
    Block parseBlock(Endings endings) {
        const auto descent = descend();
        Block block;
        while (peek().type != Token::Type::End) {
            Statement statement{.line = peek().line};
            if (peek().type == Token::Type::Text) {
                statement.expressions.push_back({.line = statement.line, .constant = Value(next().text)});
            } else if (accept("{{")) {
                statement.expressions.push_back(parseTuple());
                expect("}}");
            } else {
                expect("{%");
                if (std::ranges::any_of(endings, [this](std::string_view ending) { return sees(ending); }))
                    return block;
                parseTag(statement, endings);
                expect("%}");
            }
            block.statements.push_back(std::move(statement));
        }
        if (endings.size() > 0)
            failExpecting(concat("'", *endings.begin(), "'"));
        return block;
    }

    Block parseScope(Endings endings, bool allowsBreak, Mentions declared = {}) {
        auto outer = std::exchange(mentions, std::move(declared));
        const bool wasInBranch = std::exchange(m_isInBranch, false);
        const bool allowedBreak = std::exchange(m_allowsBreak, allowsBreak);
        auto block = parseBlock(endings);
        block.mentions = std::exchange(mentions, std::move(outer));
        m_isInBranch = wasInBranch;
        m_allowsBreak = allowedBreak;
        return block;
    }

    void endHeader() {
        accept(":");
        expect("%}");
    }

    void parseTag(Statement& statement, Endings endings) {
        const auto& name = expectName();
        if (name == "if") {
            parseIf(statement);
        } else if (name == "for") {
            parseFor(statement);
        } else if (name == "set") {
            parseSet(statement);
        } else if (name == "macro") {
            parseMacro(statement);
        } else if (name == "generation") {
            statement.type = Tag::Generation;
            endHeader();
            statement.blocks.push_back(parseScope({"endgeneration"}, false));
            next();
        } else if (name == "break" || name == "continue") {
            if (!m_allowsBreak)
                throw InputError("'", name, "' is outside a loop");
            statement.type = name == "break" ? Tag::Break : Tag::Continue;
        } else if (name.starts_with("end") || name == "else" || name == "elif") {
            throw InputError("unexpected '", name, "'",
                             endings.size() > 0 ? concat(" before '", *endings.begin(), "'") : "");
        } else {
            refuse("the tag '", name, "'");
        }
    }

    void parseIf(Statement& statement) {
        statement.type = Tag::If;
        const bool wasInBranch = std::exchange(m_isInBranch, true);
        do {
            statement.expressions.push_back(parseTuple(false));
            endHeader();
            statement.blocks.push_back(parseBlock({"endif", "elif", "else"}));
        } while (accept("elif"));
        if (accept("else")) {
            endHeader();
            statement.blocks.push_back(parseBlock({"endif"}));
        }
        next();
        m_isInBranch = wasInBranch;
    }

    void parseFor(Statement& statement) {
        statement.type = Tag::For;
        statement.target = parseTarget();
        expect("in");
        statement.expressions.push_back(parseTuple(false));
        if (accept("if")) {
            // The condition has a scope of its own.
            auto outer = std::exchange(mentions, {});
            statement.expressions.push_back(parseChoice());
            mentions = std::move(outer);
        }
        if (accept("recursive"))
            refuse("a recursive loop");
        endHeader();
        statement.blocks.push_back(parseScope({"endfor", "else"}, true));
        if (accept("else")) {
            endHeader();
            statement.blocks.push_back(parseScope({"endfor"}, m_allowsBreak));
        }
        next();
    }

    void parseSet(Statement& statement) {
        statement.type = Tag::Set;
        auto& target = statement.target;
        target = parseTarget();
        if (!target.unpacks && accept("."))
            target.attribute = expectName();
        if (accept("=")) {
            statement.expressions.push_back(parseTuple());
        } else {
            if (accept("|"))
                refuse("a filter on a 'set' block");
            endHeader();
            statement.blocks.push_back(parseScope({"endset"}, m_allowsBreak));
            next();
        }
        for (const auto& name : target.names)
            mentions.emplace(name, !m_isInBranch && target.attribute.empty());
    }

    void parseMacro(Statement& statement) {
        statement.type = Tag::Macro;
        statement.name = expectNewName();
        mentions.emplace(statement.name, !m_isInBranch);
        auto outer = std::exchange(mentions, {});
        const bool wasInMacro = std::exchange(isInMacro, true);
        Mentions parameters;
        expect("(");
        while (!accept(")")) {
            if (!parameters.empty())
                expect(",");
            const auto& name = statement.target.names.emplace_back(expectName());
            if (constantNamed(name) || !parameters.emplace(name, false).second)
                throw InputError("a parameter cannot be named '", name, "' here");
            if (sees("=") || !statement.expressions.empty()) {
                expect("=");
                statement.expressions.push_back(parseChoice());
            }
        }
        endHeader();
        auto inDefaults = std::exchange(mentions, std::move(outer));
        statement.blocks.push_back(parseScope({"endmacro"}, false, std::move(inDefaults)));
        next();
        isInMacro = wasInMacro;
    }

    Target parseTarget() {
        const bool isBracketed = accept("(");
        Target target;
        do {
            if (accept("("))
                refuse("nested unpacking");
            target.names.push_back(expectNewName());
        } while (accept(","));
        if (isBracketed)
            expect(")");
        target.unpacks = target.names.size() > 1;
        return target;
    }

    const std::string& expectNewName() {
        const auto& name = expectName();
        if (constantNamed(name) || name == "loop")
            throw InputError("cannot assign to '", name, "'");
        return name;
    }

    bool m_isInBranch = false;
    bool m_allowsBreak = false;
};

} // namespace

Block parse(std::string_view source, int& line) {
    return Parser(tokenize(source, line), line).run();
}

} // namespace headscope::jinja
