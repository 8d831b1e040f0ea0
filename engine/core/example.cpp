#include "engine/core/example.h"

#include "engine/core/strings.h"

#include <fmt/ranges.h>

namespace headscope {

std::string answerOf(const Example& example) {
    if (!example.scores.empty())
        return fmt::format("{}", fmt::join(example.scores, ", "));
    if (!example.choices.empty())
        return example.choices[example.answer];
    auto words = example.words;
    for (std::size_t word = 0; word < example.tags.size(); ++word)
        if (example.tags[word] != "O")
            words[word] += '/' + example.tags[word];
    return !example.tags.empty()        ? join(words, " ")
           : example.references.empty() ? example.label
                                        : join(example.references, "\n");
}

} // namespace headscope
