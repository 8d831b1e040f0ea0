#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/data/columnclues.h"
#include "engine/data/layouts/layout.h"

namespace headscope {

std::optional<Layout> findTaggedWords(const LayoutSearch& search) {
    const auto& [table, options, task, notes] = search;
    auto words = search.find(options.textColumn.empty() ? "tokens words" : plainName(options.textColumn));
    auto tags = search.find(options.labelColumn.empty() ? "nertags tags labels ner wordlabels upos postags"
                                                        : plainName(options.labelColumn));
    // A text's words are those between its spaces.
    if (!words && options.textColumn.empty() && (tags || !options.labelColumn.empty()))
        words = search.find("text sentence");
    if (!words || (!tags && !options.textColumn.empty() && options.labelColumn.empty()))
        return std::nullopt;
    if (!tags && !options.labelColumn.empty())
        throw InputError(table.path.string(), " has no column '", excerpt(options.labelColumn),
                         "'. Choose one of these by name: ", excerpt(join(table.columns, ", ")), ".");
    if (options.ignoresAnswers)
        tags.reset();
    if (!tags)
        notes.emplace_back("The words have no tags, so figures compare with the original model.");
    const auto read = [&own = search.table, words, tags](Example& example, std::size_t row) -> std::string_view {
        const auto listIn = [&](std::size_t column) {
            auto values = own.values(row, column);

            if (values.size() == 1)
                values = split(values.front(), ' ');
            return values;
        };
        example.words = listIn(*words);
        example.text = join(example.words, " ");
        if (isBlank(example.text))
            return "Rows left out because they have no text";
        if (tags)
            example.tags = listIn(*tags);
        if (tags && example.tags.size() != example.words.size())
            throw InputError(own.place(row), example.words.size(), " words have ", example.tags.size(),
                             " tags. Give each word one.");
        return {};
    };
    return Layout{tagging(), tags ? std::vector{*words, *tags} : std::vector{*words}, read, {}, tags.has_value()};
}

} // namespace headscope
