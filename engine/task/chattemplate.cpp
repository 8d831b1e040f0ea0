#include "engine/task/chattemplate.h"

#include "engine/core/errors.h"
#include "engine/io/config.h"

#include <algorithm>
#include <set>

namespace headscope {
namespace {

std::string chatTemplateOf(const Checkpoint& checkpoint) {
    if (const auto file = checkpoint.tokenizer / "chat_template.jinja"; fs::is_regular_file(file))
        return readFile(file);
    // There may be a list of named templates.
    const auto stored = Config::readIfPresent(checkpoint.tokenizer / "tokenizer_config.json")["chat_template"];
    return !stored ? "" : stored.isText() ? stored.text() : stored.spelling();
}

/// What the template writes around a turn: "<|im_start|>", "<start_of_turn>", "[INST]".
std::set<std::string> markersOf(std::string_view chatTemplate) {
    constexpr std::size_t shortest = 4;
    constexpr std::size_t longest = 60;
    std::set<std::string> markers;
    for (auto start = chatTemplate.find_first_of("<["); start != std::string_view::npos;
         start = chatTemplate.find_first_of("<[", start + 1)) {
        const auto rest = chatTemplate.substr(start, longest);
        const bool isAngled = rest.front() == '<';
        const auto end =
            isAngled ? rest.find_first_of("<> \t\n'\"", 1) : rest.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_/", 1);
        if (end != std::string_view::npos && end + 1 >= shortest && rest[end] == (isAngled ? '>' : ']'))
            markers.emplace(rest.substr(0, end + 1));
    }
    return markers;
}

} // namespace

std::optional<std::string> chatTemplateAdvice(const Checkpoint& checkpoint, const WorkspaceInfo& info) {
    const auto chatTemplate = chatTemplateOf(checkpoint);
    if (chatTemplate.empty())
        return std::nullopt;
    const auto markers = markersOf(chatTemplate);
    const auto bare = std::ranges::find_if(info.examples, [&](const Example& example) {
        const auto prompt = info.request.prefix + example.text;
        return std::ranges::none_of(markers,
                                    [&](const auto& marker) { return prompt.find(marker) != std::string::npos; });
    });
    if (bare == info.examples.end())
        return std::nullopt;
    return concat("This model has a chat template, but the prompts seem not to use it (the first on line ", bare->line,
                  "). An instruct model may answer otherwise without it: write its markers into the prompts, or give ",
                  "the turns before them as a prefix (--prefix).");
}

} // namespace headscope
