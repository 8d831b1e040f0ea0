#pragma once

#include "engine/core/fields.h"

namespace headscope {

struct Syntax {
    std::string name;
    std::string summary;
    std::string example;
    /// Only their names, kinds and words count: parsing sets none.
    std::vector<Field> fields;
    /// The help of a word that is no option. Empty: none is taken.
    std::string operand;

    /// With their present values as their defaults. Choices of an option that it has already are added to that.
    void add(const Fields& more);
};

struct ParsedArguments {
    /// Into the commands.
    std::size_t command = 0;
    GivenOptions given;
    std::string operand;
};

/// Nothing once the help or the version is printed. `words` lack the program's name. Throws InputError on bad usage.
std::optional<ParsedArguments> parseArguments(const Syntax& program, const std::vector<Syntax>& commands, Texts words);

} // namespace headscope
