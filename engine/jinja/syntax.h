#pragma once

#include "engine/jinja/operators.h"

namespace headscope::jinja {

struct Expression {
    enum class Type {
        Constant,
        Variable,
        /// Refused, by its name, once it is reached.
        Unsupported,
        List,
        Tuple,
        /// Keys and values in turn.
        Dict,
        Attribute,
        Item,
        Slice,
        /// The first operand is the function, or what is filtered or tested; the others are arguments.
        Call,
        Filter,
        Test,
        Not,
        Minus,
        Plus,
        And,
        Or,
        Arithmetic,
        /// A chain, as in a < b <= c.
        Comparison,
        /// The condition, the value if it holds, and the value if not.
        Choice
    };

    Type type = Type::Constant;
    int line = 0;
    int height = 0;
    std::string name;
    Value constant;
    std::vector<Expression> operands;
    /// Of the last operands. An empty one stands for `**`.
    std::vector<std::string> keywords;
    std::vector<Operator> operators;
};

struct Statement;

/// For each name in a scope, leaving out its inner scopes: whether its first mention is a `set` outside any `if`.
/// Jinja then hides the given variable of that name from the scope's start, even in loops that come before the `set`.
using Mentions = std::map<std::string, bool>;

struct Block {
    std::vector<Statement> statements;
    /// Empty for a branch of an `if`, which has no scope of its own.
    Mentions mentions;
};

struct Target {
    std::vector<std::string> names;
    bool unpacks = false;
    /// Of the namespace that the only name stands for, or empty.
    std::string attribute;
};

struct Statement {
    enum class Type {
        Print,
        /// A block for each condition, and perhaps one for `else`.
        If,
        /// The items and perhaps a condition; the body and perhaps an `else`.
        For,
        /// An expression or a block.
        Set,
        /// The target holds the parameters, and the expressions are the defaults of the last.
        Macro,
        Generation,
        Break,
        Continue
    };

    Type type = Type::Print;
    int line = 0;
    std::string name;
    Target target;
    std::vector<Expression> expressions;
    std::vector<Block> blocks;
};

} // namespace headscope::jinja
