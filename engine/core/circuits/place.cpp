#include "engine/core/circuits/place.h"

#include "engine/core/errors.h"
#include "engine/core/strings.h"

namespace headscope {

Place Place::parse(std::string_view text) {
    auto word = trimmed(text);
    const bool isSpared = word.size() > 1 && word.starts_with('^');
    word.erase(0, isSpared ? 1 : 0);
    if (const auto index = parseInteger(word))
        return {.kind = Kind::Index, .number = *index, .isSpared = isSpared};
    Place place{.kind = Kind::Word, .isSpared = isSpared};
    bool isSound = true;
    if (const auto mark = word.rfind('#'); mark != std::string::npos && mark > 0 && !word.ends_with('"')) {
        const auto numbers = split(word.substr(mark + 1), '+');
        place.number = parseInteger(numbers.front()).value_or(0);
        place.after = numbers.size() > 1 ? parseInteger(numbers.back()).value_or(-1) : 0;
        isSound = place.number > 0 && place.after >= 0 && numbers.size() <= 2;
        word.resize(mark);
    }
    if (word == "{right}" || word == "{wrong}")
        place.kind = word == "{right}" ? Kind::Right : Kind::Wrong;
    else if (word.size() > 2 && word.starts_with('"') && word.ends_with('"'))
        place.word = word.substr(1, word.size() - 2);
    else if (!word.empty() && word.find_first_of("{\"") == std::string::npos)
        place.word = word;
    else
        isSound = false;
    if (!isSound)
        throw InputError("'", excerpt(text), "' is not a position. Write a token's index, as in 3 or -1, or a word ",
                         "and its occurrence, as in John#2, or John#2+1 for the token after it. {right} and {wrong} "
                         "stand for each row's answers.");
    return place;
}

std::string Place::spelling() const {
    const auto* sign = isSpared ? "^" : "";
    if (kind == Kind::Index)
        return concat(sign, number);
    const bool isPlain = !parseInteger(word) && word.find_first_of(",#^{\"") == std::string::npos;
    const auto name = kind == Kind::Right   ? "{right}"
                      : kind == Kind::Wrong ? "{wrong}"
                      : isPlain             ? word
                                            : '"' + word + '"';
    return concat(sign, name, number > 0 ? concat('#', number) : "", after > 0 ? concat('+', after) : "");
}

std::vector<std::string> listedItems(std::string_view text) {
    std::vector<std::string> items;
    for (std::size_t start = 0, at = 0; start < text.size(); ++at) {
        if (at < text.size() && text[at] == '"') {
            // The word has a character at least, which may be a quotation mark itself.
            if (const auto closing = text.find('"', at + 2); closing != std::string_view::npos)
                at = closing;
        } else if (at == text.size() || text[at] == ',' || text[at] == '\n') {
            if (auto item = trimmed(text.substr(start, at - start)); !item.empty())
                items.push_back(std::move(item));
            start = at + 1;
        }
    }
    return items;
}

} // namespace headscope
