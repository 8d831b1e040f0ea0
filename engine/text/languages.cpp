#include "engine/core/errors.h"
#include "engine/core/strings.h"
#include "engine/text/tokenizerparts.h"

#include <numeric>

namespace headscope {
namespace {

std::size_t editDistance(std::string_view from, std::string_view to) {
    std::vector<std::size_t> row(to.size() + 1);
    std::iota(row.begin(), row.end(), 0);
    for (const char letter : from) {
        auto diagonal = row[0]++;
        for (std::size_t column = 1; column < row.size(); ++column) {
            const auto replacing = diagonal + (letter == to[column - 1] ? 0 : 1);
            diagonal = row[column];
            row[column] = std::min({replacing, diagonal + 1, row[column - 1] + 1});
        }
    }
    return row.back();
}

/// Comparing no further than the shorter one goes brings "de" and "deu_Latn" together.
std::vector<std::string> nearestCodes(const std::string& wrong, const std::vector<std::string>& codes) {
    constexpr std::size_t suggestions = 3;
    const auto typed = asciiLower(wrong);
    std::vector<std::tuple<std::size_t, std::ptrdiff_t, std::string>> ranked;
    for (const auto& code : codes) {
        const auto lower = asciiLower(code);
        const auto length = std::min(typed.size(), lower.size());
        const auto commonStart = std::ranges::mismatch(typed, lower).in1 - typed.begin();
        ranked.emplace_back(editDistance(typed.substr(0, length), lower.substr(0, length)), -commonStart, code);
    }
    std::ranges::sort(ranked);
    std::vector<std::string> nearest;
    for (std::size_t index = 0; index < std::min(suggestions, ranked.size()); ++index)
        nearest.push_back(std::get<std::string>(ranked[index]));
    return nearest;
}

} // namespace

void chooseLanguages(TokenizerParts& parts, const Languages& languages, const Config& settings,
                     const TokenizerOptions& options) {
    if (languages.tokens.empty())
        throw InputError("The tokenizer's files list no language codes. Copy the model's tokenizer.json and "
                         "tokenizer_config.json again.");
    for (const auto& [code, token] : languages.tokens)
        parts.languages.push_back(code);
    const auto tokenOf = [&](const std::string& code, const char* side) {
        const auto found = languages.tokens.find(code);
        if (found == languages.tokens.end())
            throw InputError("The ", side, " language '", excerpt(code), "' is not among this model's ",
                             parts.languages.size(), " codes. The nearest are ",
                             join(nearestCodes(excerpt(code), parts.languages), ", "), ".");
        return found->second;
    };

    auto source = options.sourceLanguage;
    if (source.empty()) {
        source = settings["src_lang"].text(languages.usualSource);
        parts.advise = [source](const std::string&) {
            return concat("The text is read as '", source,
                          "', the tokenizer's default. Choose the source language if it is another.");
        };
    }
    const auto sourceToken = tokenOf(source, "source");
    const auto target = options.targetLanguage.empty() ? settings["tgt_lang"].text("") : options.targetLanguage;
    if (!target.empty())
        parts.targetLanguage = tokenOf(target, "target");
    parts.source.frame = languages.frame(sourceToken);
    parts.target.frame = languages.frame(parts.targetLanguage.value_or(sourceToken));
}

} // namespace headscope
