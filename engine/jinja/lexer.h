#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace headscope::jinja {

struct Token {
    /// The delimiters of tags are symbols too.
    enum class Type { Text, Name, String, Integer, Real, Symbol, End };

    Type type;
    /// A string's is unescaped.
    std::string text;
    int line;
};

/// Drops comments, and the white space that tags take away. Ends with an End. If it throws, `line` says where.
std::vector<Token> tokenize(std::string_view source, int& line);

} // namespace headscope::jinja
