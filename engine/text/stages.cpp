#include "engine/text/stages.h"

#include "engine/core/errors.h"
#include "engine/text/bytes.h"

namespace headscope {

std::vector<Config> stagesOf(const Config& description, const std::string& listKey) {
    constexpr int mostStages = 64;
    std::vector<Config> stages;
    if (!description)
        return stages;
    std::vector<Config> pending{description};
    for (int count = 0; !pending.empty(); ++count) {
        if (count == mostStages)
            description["type"].reject(concat("has more than ", mostStages, " stages"));
        const auto stage = pending.back();
        pending.pop_back();
        if (stage["type"].text() != "Sequence") {
            stages.push_back(stage);
            continue;
        }
        const auto inner = stage[listKey].items();
        pending.insert(pending.end(), inner.rbegin(), inner.rend());
    }
    return stages;
}

std::string readInsertion(const Config& value) {
    constexpr std::size_t longest = 64;
    auto text = value.text();
    if (text.size() > longest)
        value.reject(concat("should have at most ", longest, " bytes"));
    return text;
}

std::string readCharacter(const Config& value) {
    auto text = value.text();
    if (text.empty() || characterAt(text, 0) != text)
        value.reject("should be one character");
    return text;
}

PrependScheme readPrependScheme(const Config& metaspace) {
    const auto scheme = metaspace["prepend_scheme"];
    const auto name = scheme.text(metaspace["add_prefix_space"].flag(true) ? "always" : "never");
    if (name != "always" && name != "first" && name != "never")
        scheme.reject("should be always, first or never");
    return name == "always" ? PrependScheme::Always : name == "first" ? PrependScheme::First : PrependScheme::Never;
}

std::size_t byteSize(const std::string& text) {
    return text.size();
}

std::size_t byteSize(const Words& words) {
    std::size_t size = 0;
    for (const auto& word : words)
        size += word.text.size();
    return size;
}

std::size_t byteSize(const Pieces& pieces) {
    std::size_t size = 0;
    for (const auto& piece : pieces)
        size += piece.size();
    return size;
}

void requireModestGrowth(std::size_t before, std::size_t after) {
    constexpr std::size_t factor = 32, allowance = 256;
    if (after > factor * before + allowance)
        throw InputError("The stages in tokenizer.json make a text more than ", factor,
                         " times as long. Copy or download the file again.");
}

} // namespace headscope
