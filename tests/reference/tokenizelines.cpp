// Usage: headscope-tokenize-lines FOLDER [SOURCE_LANGUAGE TARGET_LANGUAGE]
// Answers each line of JSON on standard input with one on standard output. It needs no LibTorch, and so starts at once.

#include "engine/core/errors.h"
#include "engine/text/tokenizer.h"

#include <iostream>
#include <nlohmann/json.hpp>

namespace headscope {
namespace {

using Json = nlohmann::json;

/// A text gets its ids, and a list of ids its text. An object has a "text", and may have a "pair", "is_target" and
/// "max_length".
Json answer(const Tokenizer& tokenizer, const Json& question) {
    if (question.is_string())
        return tokenizer.encode(question.get<std::string>()).ids;
    if (question.is_array())
        return tokenizer.decode(question.get<TokenIds>());
    EncodeOptions options{question.value("is_target", false) ? Side::Target : Side::Source};
    options.maxTokens = question.value("max_length", options.maxTokens);
    if (question.contains("pair"))
        options.pair = question["pair"].get<std::string>();
    const auto encoding = tokenizer.encode(question["text"].get<std::string>(), options);
    return {{"ids", encoding.ids}, {"segments", encoding.segments}, {"decoded", tokenizer.decode(encoding.ids)}};
}

} // namespace
} // namespace headscope

int main(int count, char** values) {
    using namespace headscope;
    std::vector<std::string> arguments(values, values + count);
    arguments.resize(4);
    std::ios::sync_with_stdio(false);
    std::cin.tie(nullptr);
    try {
        const auto tokenizer = Tokenizer::load(arguments[1], {{}, arguments[2], arguments[3]});
        for (std::string line; std::getline(std::cin, line);)
            std::cout << answer(*tokenizer, Json::parse(line)) << '\n';
    } catch (const InputError& error) {
        std::cerr << error.what() << '\n';
        return 2;
    }
}
