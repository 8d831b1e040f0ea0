#include "engine/jinja/evaluator.h"

#include "engine/jinja/access.h"
#include "engine/jinja/filters.h"
#include "engine/jinja/functions.h"
#include "engine/jinja/loop.h"
#include "engine/jinja/predicates.h"
#include "engine/jinja/printing.h"

#include <algorithm>

namespace headscope::jinja {
namespace {

/// Of the template, a loop's turn, a macro's call or another block.
struct Scope {
    const Scope* outer;
    const Block* block;
    Variables variables;
};

enum class Flow { Onward, Break, Continue };

class Evaluator {
public:
    Evaluator(const Variables& given, int& line) : m_given(given), m_line(line) {}

    Flow runInScope(const Block& block, const Scope* outer, TextBuilder& out) {
        Scope scope{outer, &block};
        return run(block, scope, out);
    }

private:
    Descent descend() { return {m_depth, deepestEvaluation, "macro calls, tags and expressions"}; }

    Flow run(const Block& block, Scope& scope, TextBuilder& out) {
        const auto descent = descend();
        for (const auto& statement : block.statements)
            if (const auto flow = execute(statement, scope, out); flow != Flow::Onward)
                return flow;
        return Flow::Onward;
    }

    Flow execute(const Statement& statement, Scope& scope, TextBuilder& out) {
        using enum Statement::Type;
        m_line = statement.line;
        spend(1);
        switch (statement.type) {
        case Print: out << toText(evaluate(statement.expressions[0], scope)).text(); break;
        case If:
            for (std::size_t branch = 0; branch < statement.blocks.size(); ++branch)
                if (branch == statement.expressions.size() || evaluate(statement.expressions[branch], scope).isTrue())
                    return run(statement.blocks[branch], scope, out);
            break;
        case For: return runLoop(statement, scope, out);
        case Set: return runSet(statement, scope);
        case Macro: {
            const auto call = [&](const Arguments& arguments) { return callMacro(statement, scope, arguments); };
            scope.variables.set(statement.name, Value(call, Kind::Function));
            break;
        }
        case Generation: return runInScope(statement.blocks[0], &scope, out);
        case Break: return Flow::Break;
        case Continue: return Flow::Continue;
        }
        return Flow::Onward;
    }

    Flow runLoop(const Statement& statement, const Scope& scope, TextBuilder& out) {
        const auto sieve = [&](const Value& item) -> std::optional<Value> {
            if (statement.expressions.size() == 1)
                return item;
            m_line = statement.line;
            const auto candidate = statement.target.unpacks ? Value(item.elements().items(), Kind::Tuple) : item;
            Scope trial{&scope, nullptr};
            assign(statement.target, candidate, trial);
            return evaluate(statement.expressions[1], trial).isTrue() ? std::optional(candidate) : std::nullopt;
        };
        const auto loop = std::make_shared<Loop>(evaluate(statement.expressions[0], scope), sieve);
        // Jinja's `else` also runs if every turn was cut short.
        bool hasFinishedTurn = false;
        while (const auto item = loop->advance()) {
            m_line = statement.line;
            Scope turn{&scope, &statement.blocks[0]};
            assign(statement.target, *item, turn);
            turn.variables.set("loop", Value(loop, Kind::Loop));
            const auto flow = run(statement.blocks[0], turn, out);
            if (flow == Flow::Break)
                break;
            hasFinishedTurn |= flow == Flow::Onward;
        }
        return hasFinishedTurn || statement.blocks.size() == 1 ? Flow::Onward
                                                               : runInScope(statement.blocks[1], &scope, out);
    }

    Flow runSet(const Statement& statement, Scope& scope) {
        TextBuilder captured;
        if (!statement.blocks.empty())
            if (const auto flow = runInScope(statement.blocks[0], &scope, captured); flow != Flow::Onward)
                return flow;
        const auto value =
            statement.blocks.empty() ? evaluate(statement.expressions[0], scope) : Value(captured.take());
        m_line = statement.line;
        assign(statement.target, value, scope);
        return Flow::Onward;
    }

    void assign(const Target& target, const Value& value, Scope& scope) {
        if (!target.attribute.empty()) {
            const auto owner = lookUp(target.names[0], scope);
            if (!owner.is(Kind::Namespace))
                owner.failAsNot("a namespace");
            static_cast<Namespace*>(owner.object())->set(target.attribute, value);
        } else if (target.unpacks) {
            const auto parts = value.elements();
            if (parts.items().size() != target.names.size())
                throw InputError("cannot unpack ", parts.items().size(), " values into ", target.names.size(),
                                 " names");
            for (std::size_t index = 0; index < target.names.size(); ++index)
                scope.variables.set(target.names[index], parts.items()[index]);
        } else {
            scope.variables.set(target.names[0], value);
        }
    }

    Value callMacro(const Statement& macro, const Scope& home, const Arguments& arguments) {
        const auto& parameters = macro.target.names;
        if (arguments.positional.size() > parameters.size())
            throw InputError("the macro '", macro.name, "' is given too many arguments");
        Scope scope{&home, &macro.blocks[0]};
        std::vector<std::size_t> omitted;
        spend(parameters.size() * arguments.named.size());
        for (std::size_t index = 0; index < parameters.size(); ++index) {
            const auto& name = parameters[index];
            const auto named =
                std::ranges::find_if(arguments.named, [&](const auto& pair) { return pair.first == name; });
            if (index < arguments.positional.size()) {
                scope.variables.set(name, arguments.positional[index]);
            } else if (named != arguments.named.end()) {
                scope.variables.set(name, named->second);
            } else {
                scope.variables.set(name, Value::undefined(name));
                omitted.push_back(index);
            }
        }
        if (arguments.positional.size() + arguments.named.size() + omitted.size() != parameters.size())
            throw InputError("the macro '", macro.name, "' is given an unknown or a repeated argument");
        const auto firstDefault = parameters.size() - macro.expressions.size();
        for (const auto index : omitted)
            if (index >= firstDefault)
                scope.variables.set(parameters[index], evaluate(macro.expressions[index - firstDefault], scope));
        TextBuilder out;
        run(macro.blocks[0], scope, out);
        return Value(out.take());
    }

    Value lookUp(const std::string& name, const Scope& innermost) const {
        bool isHidden = false;
        for (const auto* scope = &innermost; scope; scope = scope->outer) {
            if (const auto* value = scope->variables.find(name))
                return *value;
            if (scope->block)
                if (const auto mention = scope->block->mentions.find(name); mention != scope->block->mentions.end())
                    isHidden = mention->second;
        }
        if (isHidden)
            return Value::undefined(name);
        const auto* given = m_given.find(name);
        return given ? *given : globalNamed(name);
    }

    Value evaluate(const Expression& expression, const Scope& scope) {
        using enum Expression::Type;
        m_line = expression.line;
        spend(1);
        const auto descent = descend();
        const auto operand = [&](std::size_t index) { return evaluate(expression.operands[index], scope); };
        switch (expression.type) {
        case Constant: return expression.constant;
        case Variable: return lookUp(expression.name, scope);
        case Unsupported: refuse("the variable '", expression.name, "'");
        case Attribute: return attributeOf(operand(0), expression.constant);
        case Not: return Value::boolean(!operand(0).isTrue());
        case Choice: return operand(operand(0).isTrue() ? 1 : 2);
        case Comparison: return compare(expression, scope);
        case And:
        case Or: {
            auto left = operand(0);
            return left.isTrue() == (expression.type == Or) ? left : operand(1);
        }
        default: break;
        }
        const Reservation room(2 * expression.operands.size() * sizeof(Value));
        Values operands;
        operands.reserve(expression.operands.size());
        for (const auto& part : expression.operands)
            operands.push_back(evaluate(part, scope));
        m_line = expression.line;
        auto result = combine(expression, std::move(operands));
        // A macro has moved it.
        m_line = expression.line;
        return result;
    }

    Value compare(const Expression& chain, const Scope& scope) {
        auto left = evaluate(chain.operands[0], scope);
        for (std::size_t link = 0; link < chain.operators.size(); ++link) {
            auto right = evaluate(chain.operands[link + 1], scope);
            if (!chain.operators[link](left, right).isTrue())
                return Value::boolean(false);
            left = std::move(right);
        }
        return Value::boolean(true);
    }

    static Arguments argumentsOf(const Expression& call, const Values& operands) {
        auto named = operands.end() - std::ssize(call.keywords);
        Arguments arguments{call.name, {operands.begin() + 1, named}};
        for (const auto& keyword : call.keywords) {
            if (!keyword.empty()) {
                arguments.named.emplace_back(keyword, *named++);
                continue;
            }
            for (const auto& [key, value] : named->entries()) {
                spend(call.keywords.size());
                if (std::ranges::count(call.keywords, key.text()) > 0)
                    throw InputError("an argument in '**' is given twice, or has no name");
                arguments.named.emplace_back(key.text(), value);
            }
        }
        return arguments;
    }

    /// For expressions that need all their operands.
    static Value combine(const Expression& expression, Values operands) {
        using enum Expression::Type;
        switch (expression.type) {
        case List: return Value(std::move(operands));
        case Tuple: return Value(std::move(operands), Kind::Tuple);
        case Dict: {
            Entries entries;
            for (std::size_t index = 0; index < operands.size(); index += 2)
                setEntry(entries, operands[index], operands[index + 1]);
            return Value(std::move(entries));
        }
        case Item: return itemOf(operands[0], operands[1]);
        case Slice: return sliceOf(operands[0], operands[1], operands[2], operands[3]);
        case Call:
            if (operands[0].is(Kind::Undefined) && expression.operands[0].type == Attribute)
                refuse("the method '", expression.name, "'");
            return operands[0].call(argumentsOf(expression, operands));
        case Filter: return applyFilter(operands[0], argumentsOf(expression, operands));
        case Test: return Value::boolean(passesTest(operands[0], argumentsOf(expression, operands)));
        case Minus: return negated(operands[0]);
        case Plus:
            return operands[0].isWhole() ? Value::integer(operands[0].whole()) : Value::real(operands[0].number());
        default: return expression.operators[0](operands[0], operands[1]);
        }
    }

    const Variables& m_given;
    int& m_line;
    int m_depth = 0;
};

} // namespace

std::string renderBlock(const Block& body, const Variables& given, int& line) {
    TextBuilder out;
    Evaluator(given, line).runInScope(body, nullptr, out);
    return out.take();
}

} // namespace headscope::jinja
